/* Lets through to triage a few inputs for each way in which a harness fails, and no flood. */
#pragma once

#include "fuzz/stage.h"
#include "sandbox/replay.h"

/* For one harness. Any thread may call. */
typedef struct FmQuota FmQuota;

FmQuota *fm_quota_new(void);
void fm_quota_free(FmQuota *quota);

/* Borrows those of `failures` (FmFailure) that are still worth a triage. */
GPtrArray *fm_quota_pass(FmQuota *quota, const GPtrArray *failures);

/* Tighter once the harness has run out of time or memory, since more of that only costs time. */
FmAllowance fm_quota_allowance(FmQuota *quota);

/* Appends an FmFailure for an `input` whose replay ended in a fault, named after its report. */
void fm_quota_add_fault(GPtrArray *failures, const FmReplay *replay, GBytes *input);
