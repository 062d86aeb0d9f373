/* Finds the commits that brought in the findings which a change introduced. */
#pragma once

#include "findings/base_build.h"

/* Sets `introduced_by` of each of `findings` for which one commit is certain by the deadline. */
void fm_bisect(const GPtrArray *findings, const FmCompareOptions *options, FmDeadline deadline);
