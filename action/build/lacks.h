/* What a failed build lacks on this machine. */
#pragma once

#include "build/internal.h"

/*
 * Adds to `packages` those that are not installed and may cure what `log` complains of. Returns the
 * cause as the rest of a sentence, with its remedy.
 */
char *fm_lacks_explain(const FmBuild *build, const char *log, GPtrArray *packages);

/* Gives each empty submodule of the copy the headers of its library's package, if that is
 * installed. */
bool fm_lacks_fill_submodules(const FmBuild *build, GError **error);
