/* Proposes patches by rule and checks anyone's. */
#pragma once

#include "build/build.h"
#include "state/store/store.h"

typedef struct FmPatcher FmPatcher;

typedef struct {
    const char *work;         /* a folder of its own */
    const char *test_command; /* or NULL */
    const GPtrArray *samples; /* GBytes: the project's own inputs */
    const char *dictionary;
    int jobs;
} FmPatcherOptions;

/* Borrows all of its arguments. Any thread may call the functions below; they take turns. */
FmPatcher *fm_patcher_new(FmBuild *build, FmStore *store, const FmPatcherOptions *options);
void fm_patcher_free(FmPatcher *patcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmPatcher, fm_patcher_free)

/*
 * Applies `text` (a unified diff, or search-and-replace edits) to a copy and runs the checks. Text
 * that does not apply is FM_ERROR_USAGE; a failed check is a result. Nothing is saved.
 */
FmPatch *fm_patcher_check(FmPatcher *patcher, const FmFinding *finding, const char *text,
                          FmAuthor author, FmDeadline deadline, GError **error);

/*
 * Puts a checked patch on the stored finding, if it is attachable and better than the one there.
 * Returns whether it did. `error` is set only where the store fails.
 */
bool fm_patcher_attach(FmPatcher *patcher, const char *id, const FmPatch *patch, GError **error);

/* About how many seconds fm_patcher_propose could use now; 0 for nothing to do. Never waits. */
double fm_patcher_estimate(FmPatcher *patcher);

/*
 * For the store's open findings: writes regression tests, finishes checks left from earlier runs,
 * tries the rules, attaches the best patch with no failed check, and marks duplicates.
 */
bool fm_patcher_propose(FmPatcher *patcher, FmDeadline deadline, GError **error);
