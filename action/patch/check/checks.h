/*
 * The checks that run code. Each concludes `check` and returns true, or sets `error`:
 * FM_ERROR_TIMEOUT leaves it to a later run.
 */
#pragma once

#include "patch/check/trial.h"

typedef bool FmCheckFunction(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error);

FmCheckFunction fm_check_reproducer, fm_check_variants, fm_check_corpus, fm_check_behaviour,
    fm_check_tests, fm_check_refuzz;

/* Sets the result and its evidence, and returns true. */
bool fm_check_conclude(FmCheck *check, FmCheckResult result, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
