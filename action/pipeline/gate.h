/* Decides whether a run passes, says why, and what of it may be shown in public. */
#pragma once

#include "config/options.h"
#include "record/report.h"

/* Sets `failed`, `failing`, `reason` and `open_findings` from `fail_on` and `fail_verdicts`. */
void fm_gate_judge(FmReport *report);

/* Applies the disclosure rule, if the repository is public and --disclose is not given. */
void fm_gate_withhold(FmReport *report, const FmOptions *options);
