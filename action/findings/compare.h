/* Says of each open finding whether a change introduced it, and in which commit. */
#pragma once

#include "findings/findings.h"

/*
 * Sets `introduced` of the store's open findings, the change's own first, and gives a finding of
 * its own to each new caller of a known bug. `waiting` are the FmHarness whose slow inputs to look
 * at.
 */
bool fm_compare_with_base(FmFindings *tracked, const GPtrArray *waiting, FmComparison *comparison,
                          FmDeadline deadline, GError **error);
