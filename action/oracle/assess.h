/* Brings all that follows from a finding's crash and evidence up to date. */
#pragma once

#include "record/finding.h"
#include "record/project.h"

/* Sets location, verdict and call chain; and CWE and analysis, unless a model gave its own. */
void fm_assess_finding(FmFinding *finding, const FmProject *project);
