/* Draws candidates from the waiting specs, tries and mends them, and keeps the winners. */
#pragma once

#include "harness/generator.h"

typedef struct {
    FmGenerator *generator;
    FmReached *known;   /* what harnesses reach already */
    GPtrArray *waiting; /* FmEntrySpec */
    GPtrArray *winners; /* FmHarness */
    FmDeadline deadline;
    bool is_extension; /* fuzzing is under way, and another round will follow */
} FmTrialRound;

/* Runs the project's tests for seeds and traces. It may replace the generator's specs. */
void fm_round_capture(FmGenerator *generator, bool is_extension, FmDeadline deadline);

/* Returns the new FmHarness of one batch, or of more while there is nothing to fuzz. */
GPtrArray *fm_round_run(FmTrialRound *round, GError **error);

/* Adds what the ops of a prog reach, without its blocks. */
void fm_round_add_reach(const FmGenerator *generator, const FmProg *prog, FmReached *set);

bool fm_round_has_entry(const GPtrArray *candidates, const FmEntrySpec *spec);
bool fm_round_is_pinned(const FmGenerator *generator, const FmEntrySpec *spec);
