/* What goes with a harness that a project ships: the macros it needs, seeds, tokens and options. */
#pragma once

#include "build/internal.h"

/*
 * The sets of -D flags, a line each, under which `code` is a harness: one set, which may be empty,
 * or several where the project's build files give a macro several values.
 */
GPtrArray *fm_shipped_macro_sets(const FmBuild *build, const char *code);

/* Fills in the harness's seeds, dictionaries and length, from the repository and a script's $OUT.
 */
void fm_shipped_add_material(const FmBuild *build, FmHarness *harness);
