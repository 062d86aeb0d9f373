/* Proposes patches by rule and checks anyone's. */
#pragma once

#include "builder/build.h"
#include "store/store.h"

typedef struct FmMender FmMender;

typedef struct {
    const char *work;         /* a folder of its own */
    const char *test_command; /* or NULL */
    const GPtrArray *samples; /* GBytes: the project's own inputs */
    const char *dictionary;
    int jobs;
} FmMendOptions;

/* Borrows all of its arguments. Any thread may call the functions below; they take turns. */
FmMender *fm_mender_new(FmBuild *build, FmStore *store, const FmMendOptions *options);
void fm_mender_free(FmMender *mender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmMender, fm_mender_free)

/*
 * Applies `text` (a unified diff, or search-and-replace edits) to a copy and runs the checks. Text
 * that does not apply is FM_ERROR_USAGE; a failed check is a result. Nothing is saved.
 */
FmPatch *fm_mender_check(FmMender *mender, const FmFinding *finding, const char *text,
                         FmAuthor author, FmDeadline deadline, GError **error);

/* Whether a checked patch may go on its finding: it stops the crash, and no check has failed. */
bool fm_patch_is_attachable(const FmPatch *patch);

/*
 * Puts a checked patch on the stored finding, if it is attachable and better than the one there.
 * Returns whether it did. `error` is set only where the store fails.
 */
bool fm_mender_attach(FmMender *mender, const char *id, const FmPatch *patch, GError **error);

/* About how many seconds fm_mender_mend could use now; 0 for nothing to do. Never waits. */
double fm_mender_estimate(FmMender *mender);

/*
 * For the store's open findings: writes regression tests, finishes checks left from earlier runs,
 * tries the rules, attaches the best patch with no failed check, and marks duplicates.
 */
bool fm_mender_mend(FmMender *mender, FmDeadline deadline, GError **error);
