/* The one place that says whether a run passes, fails or could not tell. */
#pragma once

#include "record/report.h"

/*
 * Sets `failed`, `incomplete`, `failing`, `reason` and `open_findings` of the report's run. It
 * reads nothing but the report.
 */
void fm_gate_decide(FmReport *report);

/*
 * Whether a decided run ends the time in which a finding is new: it is the default branch's, and it
 * failed on the finding, or no run with its --fail-verdicts would.
 */
bool fm_gate_has_reported(const FmRun *run, const FmFinding *finding);
