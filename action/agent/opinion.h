/* What a model said of a finding, kept for as long as the code that it spoke of is unchanged. */
#pragma once

#include "state/store/store.h"

typedef struct {
    char *digest;
    FmVerdict verdict;
    char *cwe;
    FmLevel severity;
    FmLevel confidence;
    FmAnalysis analysis;
} FmOpinion;
FM_DECLARE_RECORD(FmOpinion, fm_opinion)

/* Changes with the finding's harness and with the source file that it lies in, below `root`. */
char *fm_opinion_digest(const char *root, const FmFinding *finding);

/* Keeps the opinion and saves `finding` with it. */
bool fm_opinion_record(FmStore *store, const char *root, FmFinding *finding, FmOpinion *opinion,
                       GError **error);

/* Gives `finding` the kept opinion again, where one still holds, and says whether one does. */
bool fm_opinion_restore(FmStore *store, const char *root, FmFinding *finding);
