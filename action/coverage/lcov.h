/* Reads the LCOV text that llvm-cov exports. */
#pragma once

#include "record/coverage.h"

/*
 * One FmFileCoverage for each record, under the path that the text gives, with its lines and
 * branches in the order of their lines. What cannot be understood is passed over.
 */
GPtrArray *fm_lcov_parse(const char *text);
