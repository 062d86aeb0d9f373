/* The files that ship with the program: embedded text, and the helpers beside the binary. */
#pragma once

#include <glib.h>

/*
 * The text of an embedded file, or NULL. action/MODULE/assets/X is "MODULE/X", action/runtime/X is
 * "runtime/X" and dictionaries/X is "dictionaries/X".
 */
const char *fm_asset(const char *name);

/* The names that start with `prefix`, sorted. */
GPtrArray *fm_asset_names(const char *prefix);

/* The path of a file in the libexec folder beside the binary, or of the folder for NULL. */
char *fm_asset_libexec(const char *name);
