/* Coverage as an LCOV tracefile, for genhtml, editors and coverage services. */
#pragma once

#include "record/coverage.h"

char *fm_lcov_render(const FmCoverage *coverage);

/* How many of the `hits` (guint32) are not zero, out of how many. */
FmCount fm_lcov_count(const GArray *hits);
