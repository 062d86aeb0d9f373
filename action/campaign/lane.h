/* The work on one harness: its builds, corpus and dictionary. Any thread may call, once open. */
#pragma once

#include "campaign/campaign.h"
#include "campaign/schedule.h"
#include "fuzz/corpus.h"

typedef struct FmLane FmLane;

/* Copies `harness` and borrows the rest. Fills in what `standing` keeps from earlier runs. */
FmLane *fm_lane_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options,
                    const FmHarness *harness, FmStanding *standing);
void fm_lane_free(FmLane *lane);

/* Builds the harness, restores its corpus, and offers it seeds, each kind for up to `seconds`. */
bool fm_lane_open(FmLane *lane, double corpus_seconds, double seconds, FmDeadline deadline,
                  GError **error);

/* One run of an engine on one core. */
typedef struct {
    FmEngineKind engine;
    double seconds;
    bool long_inputs;    /* well beyond the longest in the corpus */
    bool compare_values; /* for finding bugs where coverage no longer grows */
    /* Told every so often of the executions since it was last; returns whether to go on. */
    bool (*tick)(gint64 executions, void *data);
    void *data;
} FmSlice;

typedef struct {
    FmGain gain;
    guint64 executions;
    double seconds;
    double cpu_seconds;
    bool engine_failed; /* the error is the engine's, and the other may do better */
} FmSliceResult;

bool fm_lane_fuzz(FmLane *lane, const FmSlice *slice, FmSliceResult *result, FmDeadline deadline,
                  GError **error);

/* The steps that end a round, for one thread at a time. */

/* What the files that are new since the last call reach. */
FmCoverage *fm_lane_measure(FmLane *lane, FmDeadline deadline, GError **error);

/* What the empty input reaches, or NULL. */
FmCoverage *fm_lane_measure_no_input(FmLane *lane, FmDeadline deadline);

/* For about `seconds`, replays new files for leaks, and inflated ones for exhausted stacks. */
void fm_lane_sweep(FmLane *lane, double seconds, bool inflate, FmDeadline deadline);

void fm_lane_minimise(FmLane *lane, FmDeadline deadline);
void fm_lane_prune(FmLane *lane, FmDeadline deadline);
void fm_lane_remember(FmLane *lane, const FmStanding *standing);

/* The actions on gaps, which reach the next slice. A token that it had returns false. */
void fm_lane_add_seed(FmLane *lane, GBytes *seed);
bool fm_lane_add_token(FmLane *lane, GBytes *token);

/* Runs the seeds that were added, which the next slice otherwise does. */
bool fm_lane_try_seeds(FmLane *lane, FmDeadline deadline, GError **error);

/* Up to `count` files of the corpus, as GBytes. */
GPtrArray *fm_lane_sample(FmLane *lane, guint count);
FmCorpusFigures fm_lane_figures(FmLane *lane);

/* How many inputs went to on_failures since the last call. */
int fm_lane_take_failure_count(FmLane *lane);

/* Whether any ever did. */
bool fm_lane_has_failed(FmLane *lane);
