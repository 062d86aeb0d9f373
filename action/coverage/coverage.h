/* Measures source coverage with llvm-cov. */
#pragma once

#include "record/coverage.h"
#include "sandbox/target.h"

/* What the files at `paths` reach in an FM_VARIANT_COVERAGE target, crashing ones included. */
FmCoverage *fm_coverage_measure(const FmTarget *target, const GPtrArray *paths, FmDeadline deadline,
                                GError **error);

/* What one input reaches, or NULL. */
FmCoverage *fm_coverage_measure_one(const FmTarget *target, GBytes *input, FmDeadline deadline);

/* Unites `other` into `coverage` and counts the totals again. */
void fm_coverage_add(FmCoverage *coverage, const FmCoverage *other);

/* How often a line ran, or -1 where it holds no code. */
gint64 fm_coverage_line_hits(const FmCoverage *coverage, const char *path, int line);

/* The coverage of one file, or NULL. */
const FmFileCoverage *fm_coverage_file(const FmCoverage *coverage, const char *path);

/* How many lines ran in `coverage` and not in `other`. */
int fm_coverage_count_beyond(const FmCoverage *coverage, const FmCoverage *other);

/* Leaves out the files that match one of the globs `patterns`, and counts the totals again. */
void fm_coverage_exclude(FmCoverage *coverage, const GPtrArray *patterns);

/*
 * For each of `parts` (FmCoverage), what it adds to their union, as a GArray of double: a line
 * that n of them reach counts 1/n for each. One that none reaches counts a little for those that
 * run other lines of its file, since they may still get there.
 */
GArray *fm_coverage_shares(const GPtrArray *parts);
