/* What earlier runs tried for a finding, so that none of it is paid for twice. */
#pragma once

#include "store/store.h"

typedef struct {
    char *basis;         /* as in FmPatch; all below holds for this one only */
    GPtrArray *rejected; /* digests of the diffs that failed a check */
    bool exhausted;      /* the rules have no other candidate */
    GPtrArray *compared; /* the ids of the findings that its patch was tried on */
} FmMendProgress;
FM_DECLARE_RECORD(FmMendProgress, fm_mend_progress)

/* Empty where nothing was saved for this basis. */
FmMendProgress *fm_mend_progress_load(FmStore *store, const char *id, const char *basis);
void fm_mend_progress_save(FmStore *store, const char *id, const FmMendProgress *progress);

void fm_mend_progress_reject(FmMendProgress *progress, const char *diff);
bool fm_mend_progress_has_rejected(const FmMendProgress *progress, const char *diff);
