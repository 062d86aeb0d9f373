/* From failing inputs to crashes: replayed, symbolised, told apart and minimised. */
#pragma once

#include "record/finding.h"
#include "sandbox/replay.h"

typedef struct {
    FmReplayEnd end;
    FmCrash *crash; /* NULL where the input was clean or not run */
} FmExamined;

/*
 * Replays each of `inputs` (GBytes) alone in an FM_VARIANT_REPLAY target and gives one FmExamined
 * for each, in order. `timeout` is for one input; 0 means FM_LIMIT_INPUT_SECONDS.
 */
GPtrArray *fm_triage_examine(const FmTarget *target, const GPtrArray *inputs, double timeout,
                             FmDeadline deadline, GError **error);

/* The smallest input found by the deadline that still gives a crash with the id of `crash`. */
GBytes *fm_triage_minimise(const FmTarget *target, const FmCrash *crash, GBytes *input,
                           FmDeadline deadline);

/*
 * Sets location, verdict, CWE, severity, confidence, call chain and analysis from the finding's
 * crash and harness. `root` is a copy of the repository.
 */
void fm_triage_rate(FmFinding *finding, const char *root);
