/* Explains a finding by rule, from the sanitizer's facts and the line of source. */
#pragma once

#include "record/finding.h"

/* Writes the analysis of a finding that has its location, verdict and call chain. */
void fm_analysis_write(FmFinding *finding, const char *root);
