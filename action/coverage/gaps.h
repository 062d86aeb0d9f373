/* Finds the branches that were reached but never taken, and how much code each keeps us from. */
#pragma once

#include "record/coverage.h"

/*
 * Up to `most` FmGap, the largest first. `root` is a copy of the repository. Without `functions`
 * (FmFunction) a gap names no function, and counts no code in callees.
 */
GPtrArray *fm_gaps_find(const FmCoverage *coverage, const char *root, const GPtrArray *functions,
                        guint most);
