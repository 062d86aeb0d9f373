/* Replays a crash with one thing changed: its input, its options or a call of its harness. */
#pragma once

#include "build/build.h"
#include "prog/minimise.h"
#include "prog/prog.h"
#include "record/crash.h"

typedef struct {
    FmBuild *build;
    const FmHarness *harness;
    const FmCrash *crash;
    GBytes *input;
    FmDeadline deadline;
    bool is_cut_short; /* set once an experiment could not be run */
} FmExperiment;

/* What became of several inputs. */
typedef struct {
    guint same; /* failed as the crash does */
    guint clean;
    guint ran;
} FmOutcomes;

/* Runs GBytes under `prog`, or for NULL under the harness as it is. `same` may take a flag each. */
FmOutcomes fm_experiment_run(FmExperiment *experiment, const FmProg *prog, const GPtrArray *inputs,
                             bool *same);

/* Whether the crash's own input still gives it under `prog`. */
bool fm_experiment_persists(FmExperiment *experiment, const FmProg *prog);

/* For an FmExperiment: whether its input still crashes under other trailers. */
FmMinimiseTest fm_experiment_test_trailers;
