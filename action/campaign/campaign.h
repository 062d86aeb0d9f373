/* Fuzzes a set of harnesses in rounds, steered by coverage. */
#pragma once

#include "build/build.h"
#include "seeds/dictionary.h"
#include "state/store/store.h"

typedef struct FmCampaign FmCampaign;

typedef struct {
    const GPtrArray *seeds;         /* GBytes, offered to every harness */
    const FmDictionary *dictionary; /* the start of each harness's own */
    const GPtrArray *functions;     /* FmFunction, to weigh gaps; may be empty */
    const GPtrArray *changed;       /* FmLines; harnesses that reach them get most of the time */
    const GPtrArray *exclude_paths; /* globs left out of coverage and gaps */
    const GPtrArray *mutators;      /* names from --mutators; empty for the default */
    bool afl;
    bool libfuzzer;
    bool tracks_uninitialised; /* replays the corpora with MemorySanitizer, where that is sound */
    int jobs;
    int shard; /* from 1 */
    int shards;
    double plateau;
    bool stop_on_plateau;
    /* Takes inputs (GBytes) that crash, hang, leak or meet undefined behaviour. Must not block. */
    void (*on_failures)(const FmHarness *harness, const GPtrArray *inputs, void *data);
    /* Likewise, for an input that fails under a variant of the harness, which is not fuzzed. */
    void (*on_stray)(const FmHarness *harness, GBytes *input, void *data);
    /* Called after each round. Must not block. */
    void (*on_round)(const FmRound *round, void *data);
    void *data;
} FmCampaignOptions;

/* Borrows all of its arguments. */
FmCampaign *fm_campaign_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options);
void fm_campaign_free(FmCampaign *campaign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCampaign, fm_campaign_free)

/*
 * Fuzzes on all cores and returns by the deadline, with corpora, rounds and coverage saved. May be
 * called again. A harness that does not build or start is a warning.
 */
bool fm_campaign_run(FmCampaign *campaign, FmDeadline deadline, GError **error);

/* Any thread may call the rest, also during fm_campaign_run. */

/* Brings the end of the current fm_campaign_run forward. */
void fm_campaign_end_by(FmCampaign *campaign, FmDeadline deadline);

/* Adds a copy of a harness, or replaces the one of its name. A retired one stops. */
void fm_campaign_add(FmCampaign *campaign, const FmHarness *harness);

/* The actions on a gap. An unknown harness is FM_ERROR_USAGE. */
bool fm_campaign_add_seed(FmCampaign *campaign, const char *harness, GBytes *seed, GError **error);
bool fm_campaign_add_token(FmCampaign *campaign, const char *harness, GBytes *token,
                           GError **error);
void fm_campaign_skip_gap(FmCampaign *campaign, const char *path, int line, const char *reason);

/* Copies of how things stand: FmProgress for each harness, all their coverage, FmGap, FmExpense. */
GPtrArray *fm_campaign_progress(FmCampaign *campaign);
FmCoverage *fm_campaign_coverage(FmCampaign *campaign);
GPtrArray *fm_campaign_gaps(FmCampaign *campaign);
GPtrArray *fm_campaign_core_time(FmCampaign *campaign);

/* A copy of the harness that adds most lines, of those that run a changed one; or NULL. */
FmHarness *fm_campaign_reaching_change(FmCampaign *campaign);
