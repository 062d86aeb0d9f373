/* The one place where evidence becomes a verdict. */
#pragma once

#include "record/finding.h"

typedef struct {
    FmVerdict verdict;
    FmVerdict rule_verdict; /* without a model's opinion or a shared patch */
    FmLevel severity;
    FmLevel confidence;
    const char *reason; /* static, or borrowed from the finding's evidence */
} FmJudgement;

/* Pure. Reads only the finding's crash, evidence, `duplicate_of` and the origin of its harness. */
FmJudgement fm_verdict_decide(const FmFinding *finding);

/* Stores that judgement in the finding. A model's severity and confidence stay. */
void fm_verdict_apply(FmFinding *finding);

/* Whether a verdict says that an input can crash or corrupt the project. */
bool fm_verdict_accuses(FmVerdict verdict);
