/* Measures source coverage with llvm-cov. */
#pragma once

#include "record/coverage.h"
#include "sandbox/target.h"

/* What the files at `paths` reach in an FM_VARIANT_COVERAGE target, crashing ones included. */
FmCoverage *fm_coverage_measure(const FmTarget *target, const GPtrArray *paths, FmDeadline deadline,
                                GError **error);

/* Unites `other` into `coverage` and counts the totals again. */
void fm_coverage_add(FmCoverage *coverage, const FmCoverage *other);

/* How often a line ran, or -1 where it holds no code. */
gint64 fm_coverage_line_hits(const FmCoverage *coverage, const char *path, int line);
