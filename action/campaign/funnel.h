/* Lets through to triage a few inputs for each way in which a harness fails, and no flood. */
#pragma once

#include "fuzz/stage.h"
#include "sandbox/replay.h"

/* For one harness. Any thread may call. */
typedef struct FmFunnel FmFunnel;

FmFunnel *fm_funnel_new(void);
void fm_funnel_free(FmFunnel *funnel);

/* Borrows those of `failures` (FmFailure) that are still worth a triage. */
GPtrArray *fm_funnel_pass(FmFunnel *funnel, const GPtrArray *failures);

/* Tighter once the harness has run out of time or memory, since more of that only costs time. */
FmAllowance fm_funnel_allowance(FmFunnel *funnel);

/* Appends an FmFailure for an `input` whose replay ended in a fault, named after its report. */
void fm_funnel_add_fault(GPtrArray *failures, const FmReplay *replay, GBytes *input);
