/* Draws candidates from the waiting leads, tries and mends them, and keeps the winners. */
#pragma once

#include "harness/generator.h"

typedef struct {
    FmGenerator *generator;
    FmReached *known;   /* what harnesses reach already */
    GPtrArray *waiting; /* FmLead */
    GPtrArray *winners; /* FmHarness */
    FmDeadline deadline;
    bool is_extension; /* fuzzing is under way, and another round will follow */
} FmTrialRound;

/* Returns the new FmHarness of one batch, or of more while there is nothing to fuzz. */
GPtrArray *fm_trial_round_run(FmTrialRound *round, GError **error);

/* The plans of the generated harnesses that are fuzzed, as FmCandidate. */
GPtrArray *fm_trial_round_incumbents(FmGenerator *generator);

bool fm_trial_round_has_entry(const GPtrArray *candidates, const FmLead *lead);
bool fm_trial_round_is_pinned(const FmGenerator *generator, const FmLead *lead);
