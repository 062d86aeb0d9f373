/* Spells a function's name the same way for every compiler and demangler. */
#pragma once

/*
 * The qualified name alone: no return type, parameters, template arguments, ABI tags, anonymous
 * namespaces, optimiser's suffixes or sanitizer's prefixes. A lambda has its outer function's name.
 */
char *fm_name_normalise(const char *symbol);

/* The part of such a name after its last "::". */
const char *fm_name_last(const char *name);
