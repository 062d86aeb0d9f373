/* The lines that a change touched, and which of them fuzzing never ran. */
#pragma once

#include "record/report.h"
#include "repo/repo.h"

/* FmLines for the C and C++ files that differ from `base`. Empty, with a warning, on failure. */
GPtrArray *fm_changes_list(FmRepo *repo, const char *base);

/* Sets the report's `unreached` from its `changed` and `coverage`. */
void fm_changes_find_unreached(FmReport *report);

/* The edited sources that `project` does not compile, where the change may have edited the build
 * too. */
GPtrArray *fm_changes_find_uncompiled(FmRepo *repo, const char *base, const FmProject *project);
