/* Writes the regression test of a finding. */
#pragma once

#include "record/finding.h"

/* One source file in the harness's language: the harness, the reproducer and a main. */
char *fm_regression_test(const FmFinding *finding);
