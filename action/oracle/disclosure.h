/* The one place that says what may be shown in public. */
#pragma once

#include "record/report.h"

/*
 * Pure. Whether a finding is, or may be, a memory error that the default branch has or had. A clean
 * replay does not end that, since the bug may only have moved.
 */
bool fm_disclosure_withholds(const FmFinding *finding, bool of_default_branch);

/* Sets `withheld` of each finding of a report, as a public repository needs it. */
void fm_disclosure_apply(FmReport *report);

/* Gives each withheld finding its alias for an id, wherever the report names it. */
void fm_disclosure_rename(FmReport *report);
