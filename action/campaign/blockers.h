/* Keeps the list of gaps, and chooses by rule what to do about each. Any thread may call. */
#pragma once

#include "record/coverage.h"

typedef struct FmBlockers FmBlockers;

/* Borrows both. */
FmBlockers *fm_blockers_new(const FmProject *project, const GPtrArray *functions);
void fm_blockers_free(FmBlockers *blockers);

/* Lists the gaps of `all`, the coverage of every harness together, and decides on the new ones. */
void fm_blockers_update(FmBlockers *blockers, const FmCoverage *all);

/* What one harness is to get: tokens, and seeds that hold them, both as GBytes. */
typedef struct {
    int gaps;
    GPtrArray *tokens;
    GPtrArray *seeds;
} FmAdvice;
FM_DECLARE_RECORD(FmAdvice, fm_advice)

/* For the gaps that a harness with coverage `own` stands at. `sample` is from its corpus. */
FmAdvice *fm_blockers_advise(FmBlockers *blockers, const FmCoverage *own, const GPtrArray *sample);

void fm_blockers_skip(FmBlockers *blockers, const char *path, int line, const char *reason);

/* Copies of the FmGap, the largest first, with their actions. */
GPtrArray *fm_blockers_gaps(FmBlockers *blockers);
