/* Finds where the hunks of a patch belong, and applies them in memory. */
#pragma once

#include "patch/change.h"
#include "repo/hunks.h"

/*
 * What `text` would change in the folder `root`, which is only read. `usual_path` is the file of a
 * hunk that names none. Text that does not apply, or changes nothing, is FM_ERROR_USAGE.
 */
FmChange *fm_apply_patch(const char *root, const char *text, const char *usual_path,
                         GError **error);

/*
 * `source` with one hunk applied. `*shift` is how far earlier hunks of the file have moved its
 * lines from where the patch expects them, and is brought up to date.
 */
char *fm_apply_hunk(const char *source, const FmHunk *hunk, int *shift, GError **error);
