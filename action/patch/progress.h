/* What earlier runs tried for a finding, so that none of it is paid for twice. */
#pragma once

#include "state/store/store.h"

typedef struct {
    char *basis;         /* as in FmPatch; all below holds for this one only */
    GPtrArray *rejected; /* digests of the diffs that failed a check */
    bool exhausted;      /* the rules have no other candidate */
    GPtrArray *compared; /* the ids of the findings that its patch was tried on */
} FmPatcherProgress;
FM_DECLARE_RECORD(FmPatcherProgress, fm_patcher_progress)

/* Empty where nothing was saved for this basis. */
FmPatcherProgress *fm_patcher_progress_load(FmStore *store, const char *id, const char *basis);
void fm_patcher_progress_save(FmStore *store, const char *id, const FmPatcherProgress *progress);

void fm_patcher_progress_reject(FmPatcherProgress *progress, const char *diff);
bool fm_patcher_progress_has_rejected(const FmPatcherProgress *progress, const char *diff);
