/* Puts the rules' candidates through the checks and picks the best. */
#pragma once

#include "patch/check/trial.h"
#include "patch/progress.h"

/* The trial of the best candidate that may be attached, or NULL. Keeps `progress` up to date. */
FmTrial *fm_search_rules(FmBaseline *baseline, FmPatcherProgress *progress, FmDeadline deadline);
