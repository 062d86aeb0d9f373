/* The ways into class templates that a caller can name without choosing any argument. */
#pragma once

#include "api/reader/headers.h"

/*
 * For a class template whose parameters all have defaults, or a typedef of an instance of one, adds
 * the class and those of its methods that parse characters. `roots` maps each
 * file to the public header that brings it in.
 */
void fm_templates_add(FmHeaders *headers, FmFacts *facts, CXCursor declaration, GHashTable *roots);

/* The template that `call` instantiates, as a function of its own; NULL where `callee` is none. */
FmApiFunction *fm_templates_instance(CXCursor call, CXCursor callee);
