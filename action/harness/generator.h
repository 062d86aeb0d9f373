/* What the files behind generate.h share. */
#pragma once

#include "harness/generate.h"
#include "harness/trial.h"
#include "learn/entries.h"

struct FmGenerator {
    FmBuild *build;
    FmStore *store;
    const FmGenerateOptions *options;
    FmApi *api;
    FmCatalog *catalog;    /* replaced when traces come, under both locks */
    GPtrArray *retained;   /* earlier catalogs, which another thread may still read */
    GPtrArray *traces;     /* FmApiUsage of every catalog so far */
    bool is_api_unchanged; /* no source has changed since the last run */

    GMutex planning;  /* one trial at a time; guards `specs`, `seeds` and the catalog's graph */
    GPtrArray *specs; /* FmEntrySpec */
    GPtrArray *seeds; /* GBytes: the given ones, and those that the project's tests showed */

    GMutex lock;          /* guards the rest, briefly */
    GPtrArray *harnesses; /* FmHarness that are fuzzed or retired */
    GHashTable *tried;    /* a spec's key to why it was dropped, or to "" where it won */
    GHashTable *problems; /* a signature to why it has no block */
};

/* Learns again with these FmApiUsage, which it takes, where they are not those that it has. */
void fm_generator_add_traces(FmGenerator *generator, GPtrArray *traces);

/* The progs of the generated harnesses that are fuzzed, as FmEntrant. */
GPtrArray *fm_generator_entrants(FmGenerator *generator);

void fm_generator_note_problems(FmGenerator *generator, GHashTable *problems);

/* Saves a harness, with inputs (GBytes) for its corpus and for triage, which may be NULL. */
bool fm_generator_keep(FmGenerator *generator, const FmHarness *harness, const GPtrArray *corpus,
                       const GPtrArray *crashes, GError **error);

/* A copy of the harness of this name, or NULL. */
FmHarness *fm_generator_harness(FmGenerator *generator, const char *name);

/* Up to `most` inputs (GBytes) of a harness's stored corpus. */
GPtrArray *fm_generator_corpus(FmGenerator *generator, const char *name, guint most);

/* What became of a spec in this or an earlier run, or NULL. */
char *fm_generator_outcome(FmGenerator *generator, const char *key);
void fm_generator_set_outcome(FmGenerator *generator, const char *key, const char *outcome);
void fm_generator_save_outcomes(FmGenerator *generator);
