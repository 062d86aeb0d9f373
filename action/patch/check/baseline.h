/* What the unpatched build does around one finding. Each part is measured when first needed. */
#pragma once

#include "build/build.h"
#include "fuzz/burst.h"
#include "patch/patcher.h"
#include "triage/triage.h"

typedef struct {
    FmBuild *build;
    FmStore *store;
    const FmPatcherOptions *options;
    FmFinding *finding;
    GHashTable *other_bugs; /* the ids of crashes that are there without any patch */
    bool hangs;             /* and whether a hang is one of them */

    /* fm_baseline_reproduce */
    FmTarget *target;
    FmExaminer *examiner;
    FmCrash *crash; /* with today's line numbers; NULL where the reproducer no longer shows it */
    double timeout; /* for one input in a patched build */

    /* fm_baseline_explore */
    FmBurst *explored;

    /* fm_baseline_find_clean */
    GPtrArray *clean; /* GBytes that do not fail: the project's samples first, then all others */
    guint samples;
} FmBaseline;

/* Copies `finding` and borrows the rest. */
FmBaseline *fm_baseline_new(FmBuild *build, FmStore *store, const FmPatcherOptions *options,
                            const FmFinding *finding);
void fm_baseline_free(FmBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmBaseline, fm_baseline_free)

/* The second and third need the first. */
bool fm_baseline_reproduce(FmBaseline *baseline, FmDeadline deadline, GError **error);
bool fm_baseline_explore(FmBaseline *baseline, FmDeadline deadline, GError **error);
bool fm_baseline_find_clean(FmBaseline *baseline, FmDeadline deadline, GError **error);

/* Fuzzes the finding's harness in `build` for its executions, or a share of the time. */
FmBurst *fm_baseline_fuzz(const FmBaseline *baseline, FmBuild *build, const FmBurstOptions *options,
                          FmDeadline deadline, GError **error);

/* The FmCrash of one input, the gravest first. */
GPtrArray *fm_baseline_examine_one(FmExaminer *examiner, GBytes *input, double timeout,
                                   FmDeadline deadline, GError **error);

/* As fm_replay_inputs, but an input that the deadline left out is FM_ERROR_TIMEOUT. */
GPtrArray *fm_baseline_replay_all(const FmTarget *target, const GPtrArray *inputs,
                                  const FmReplayOptions *options, FmDeadline deadline,
                                  GError **error);

/* Sets FM_ERROR_TIMEOUT and returns false. */
bool fm_baseline_out_of_time(GError **error);
