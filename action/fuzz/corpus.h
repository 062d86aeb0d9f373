/*
 * A harness's corpus: the saved files, which no sandbox sees, and copies of the useful ones for
 * the engines. Any thread may call.
 */
#pragma once

#include "fuzz/merger.h"

typedef struct FmCorpus FmCorpus;

/* What a batch of inputs brought. */
typedef struct {
    int kept;
    int edges;
    int features;
} FmGain;

typedef struct {
    int saved;
    int useful;
    int usual_size; /* which nine in ten useful files do not pass */
    int longest;    /* bytes of the largest useful file */
    int slowest_ms; /* and the time of the slowest */
    int slow_ms;    /* from which a file is slow beside most others */
    double seconds; /* to run all of them once */
} FmCorpusFigures;

/* For an FM_VARIANT_LIBFUZZER target, which is borrowed. `folder` need not exist yet. */
FmCorpus *fm_corpus_new(const FmTarget *target, const char *folder, GError **error);
void fm_corpus_free(FmCorpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCorpus, fm_corpus_free)

/*
 * Runs the saved files, the smallest first, to learn which are useful. Once many are not, those
 * are left to fm_corpus_prune. One that fails, or that the deadline cut off, stays saved. FmFailure
 * are appended to `failures`, here and below.
 */
bool fm_corpus_minimise(FmCorpus *corpus, FmAllowance allowance, GPtrArray *failures,
                        FmDeadline deadline, GError **error);

/* Removes redundant files until the deadline, since a disk may take milliseconds for each. */
void fm_corpus_prune(FmCorpus *corpus, FmDeadline deadline);

/* Saves the `seeds` (GBytes) that add coverage. Appends those that ran cleanly to `tried`. */
bool fm_corpus_add_seeds(FmCorpus *corpus, const GPtrArray *seeds, GPtrArray *tried,
                         GPtrArray *failures, FmDeadline deadline, GError **error);

/* Saves those of `guests`, which were made for another use, that reach a new edge. */
bool fm_corpus_add_guests(FmCorpus *corpus, const GPtrArray *guests, FmGain *gain,
                          GPtrArray *failures, FmDeadline deadline, GError **error);

/* Since the last call: the inputs (GBytes) that reached new edges, and what was written for them.
 */
GPtrArray *fm_corpus_take_pioneers(FmCorpus *corpus);
GPtrArray *fm_corpus_take_outputs(FmCorpus *corpus);

/* Saves an engine's `finds` that add coverage, and those that there was no time to run. */
bool fm_corpus_add_finds(FmCorpus *corpus, const GPtrArray *finds, FmGain *gain,
                         GPtrArray *failures, FmDeadline deadline, GError **error);

/* A new folder with the useful files that run within `most_ms`. Never empty. */
FmScratch *fm_corpus_lend(FmCorpus *corpus, int most_ms, GError **error);

/* The paths of the copies of all files that were ever useful, from the one at `first` on. */
GPtrArray *fm_corpus_history(FmCorpus *corpus, guint first);

/* Up to `count` useful files as GBytes, chosen at random. */
GPtrArray *fm_corpus_sample(FmCorpus *corpus, guint count);

/* Updates `names` (of saved files that crash or meet a bad index) by all that was run since the
 * last call. */
void fm_corpus_update_triggers(FmCorpus *corpus, GPtrArray *names);

FmCorpusFigures fm_corpus_figures(FmCorpus *corpus);
