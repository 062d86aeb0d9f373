/* Keeps the list of gaps, and chooses by rule what to do about each. Any thread may call. */
#pragma once

#include "record/coverage.h"

typedef struct FmGuide FmGuide;

/* Borrows both. */
FmGuide *fm_guide_new(const FmProject *project, const GPtrArray *functions);
void fm_guide_free(FmGuide *guide);

/* Lists the gaps of `all`, the coverage of every harness together, and decides on the new ones. */
void fm_guide_update(FmGuide *guide, const FmCoverage *all);

/* What one harness is to get: tokens, and seeds that hold them, both as GBytes. */
typedef struct {
    int gaps;
    GPtrArray *tokens;
    GPtrArray *seeds;
} FmAdvice;
FM_DECLARE_RECORD(FmAdvice, fm_advice)

/* For the gaps that a harness with coverage `own` stands at. `sample` is from its corpus. */
FmAdvice *fm_guide_advise(FmGuide *guide, const FmCoverage *own, const GPtrArray *sample);

void fm_guide_skip(FmGuide *guide, const char *path, int line, const char *reason);

/* Copies of the FmGap, the largest first, with their actions. */
GPtrArray *fm_guide_gaps(FmGuide *guide);
