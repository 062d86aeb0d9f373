/* Looks for an input whose results a change has altered, though nothing crashes. */
#pragma once

#include "findings/findings.h"

/*
 * Runs the corpus of the harness that reaches the change on the base and on the
 * head, and files the smallest input that counts as a finding.
 */
bool fm_differential_run(FmFindings *tracked, FmBaseBuild *base, const FmComparison *comparison,
                         FmDeadline deadline, GError **error);
