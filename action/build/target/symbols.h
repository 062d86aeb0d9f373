/* Reads which symbols objects define. */
#pragma once

#include "build/target/objects.h"

/* Maps the object of each FmCompiled to the lines that llvm-nm prints for it: a name, a letter, and
 * more. */
GHashTable *fm_object_symbols_read(FmObjects *objects, const GPtrArray *results,
                                   FmDeadline deadline, GError **error);

/* Whether such lines have `name`. */
bool fm_object_symbols_define(const GPtrArray *symbols, const char *name);
