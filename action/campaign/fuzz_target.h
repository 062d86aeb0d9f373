/* The work on one harness: its builds, corpus and dictionary. Any thread may call, once open. */
#pragma once

#include "campaign/campaign.h"
#include "campaign/exchange.h"
#include "campaign/schedule.h"
#include "fuzz/corpus.h"

typedef struct FmFuzzTarget FmFuzzTarget;

/* Copies `harness` and borrows the rest. Fills in what `stats` keeps from earlier runs. */
FmFuzzTarget *fm_fuzz_target_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options,
                                 const FmHarness *harness, FmTargetStats *stats);
void fm_fuzz_target_free(FmFuzzTarget *fuzz_target);

/* Builds the harness, restores its corpus, and offers it seeds, each kind for up to `seconds`. */
bool fm_fuzz_target_open(FmFuzzTarget *fuzz_target, double corpus_seconds, double seconds,
                         FmDeadline deadline, GError **error);

bool fm_fuzz_target_is_open(const FmFuzzTarget *fuzz_target);

/* Whether it needs a process for each input: a program, unless it was seen to loop faithfully. */
bool fm_fuzz_target_forks(const FmFuzzTarget *fuzz_target);

/* The steps that end a round, for one thread at a time. */

/* What the files that are new since the last call reach. */
FmCoverage *fm_fuzz_target_measure(FmFuzzTarget *fuzz_target, FmDeadline deadline, GError **error);

/* What the empty input reaches, or NULL. */
FmCoverage *fm_fuzz_target_measure_no_input(FmFuzzTarget *fuzz_target, FmDeadline deadline);

void fm_fuzz_target_minimise(FmFuzzTarget *fuzz_target, FmDeadline deadline);
void fm_fuzz_target_prune(FmFuzzTarget *fuzz_target, FmDeadline deadline);
void fm_fuzz_target_remember(FmFuzzTarget *fuzz_target, const FmTargetStats *stats);

/* The actions on gaps, which reach the next slice. A token that it had returns false. */
void fm_fuzz_target_add_seed(FmFuzzTarget *fuzz_target, GBytes *seed);
bool fm_fuzz_target_add_token(FmFuzzTarget *fuzz_target, GBytes *token);

/* Runs the seeds that were added, which the next slice otherwise does. */
bool fm_fuzz_target_try_seeds(FmFuzzTarget *fuzz_target, FmDeadline deadline, GError **error);

/* Gives `exchange` its own news, and tries those of others. */
void fm_fuzz_target_exchange(FmFuzzTarget *fuzz_target, FmExchange *exchange, FmDeadline deadline);

/* Up to `count` files of the corpus, as GBytes. */
GPtrArray *fm_fuzz_target_sample(FmFuzzTarget *fuzz_target, guint count);
FmCorpusFigures fm_fuzz_target_figures(FmFuzzTarget *fuzz_target);

/* How many inputs went to on_failures since the last call. */
int fm_fuzz_target_take_failure_count(FmFuzzTarget *fuzz_target);

/* Whether any ever did. */
bool fm_fuzz_target_has_failed(FmFuzzTarget *fuzz_target);
