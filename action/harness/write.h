/* Writes plans as C or C++ in libFuzzer's convention. */
#pragma once

#include "harness/plan.h"

/* The environment variable that picks one candidate of a batch, by its position. */
#define FM_BATCH_VARIABLE "FUZZMEND_CANDIDATE"

FmHarness *fm_write_harness(const FmCallPlan *plan);

/*
 * One harness for several FmCallPlan, so that they are compiled and linked once. It adds no edges
 * of its own, and the compiler names the body of each "candidate_" and its position.
 */
FmHarness *fm_write_batch(const GPtrArray *plans);

/*
 * The step that a line of the plan's harness belongs to, or NULL. Sets `*releases` to whether the
 * line frees what that step made.
 */
FmStep *fm_write_locate(const FmCallPlan *plan, int line, bool *releases);

/* The same for a line of a plan's body in a batch. */
FmStep *fm_write_locate_candidate(const FmCallPlan *plan, int line);
