/* Gives a build.sh of ClusterFuzzLite or OSS-Fuzz the folders and variables that it expects. */
#pragma once

#include "build/project/plan.h"
#include "build/project/systems.h"
#include "build/project/trace.h"

/* The script's $OUT, below the layout's tree. */
#define FM_CLUSTERFUZZ_OUT "image/out"

/*
 * The command that runs the attempt's script, for a tree that no build has touched yet. Adds to the
 * plan's warnings what it cannot follow of the Dockerfile.
 */
FmCommand *fm_clusterfuzz_command(const FmAttempt *attempt, FmPlan *plan, const FmLayout *layout,
                                  const FmBuildOptions *options, GError **error);

/* Turns the names that the script saw into those of the layout. */
void fm_clusterfuzz_rename(FmTrace *trace, const FmCommand *command, const FmLayout *layout);
