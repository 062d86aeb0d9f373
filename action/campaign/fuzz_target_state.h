/* What fuzz_target.c shares with slices, sweeps and the walk. */
#pragma once

#include "campaign/focus.h"
#include "campaign/fuzz_target.h"
#include "campaign/memory.h"
#include "campaign/quota.h"

#define FM_FUZZ_TARGET_SAMPLE 200 /* files */
#define FM_FUZZ_TARGET_INPUT_SECONDS 1.0
#define FM_FUZZ_TARGET_HISTORY_SECONDS 3.0 /* to see whether failures repeat alone */

struct FmFuzzTarget {
    FmBuild *build;
    FmStore *store;
    const FmCampaignOptions *options;
    FmHarness *harness;
    FmQuota *quota;
    FmTarget *merge_target; /* the libFuzzer variant, which the corpus borrows */
    FmCorpus *corpus;
    guint measured; /* how far each has come through the corpus's history */
    guint swept;
    guint focused;
    FmFocus *focus; /* or NULL */
    guint tracked;
    bool is_untrackable;
    bool minds_pieces; /* an input that shows it has been handed over */
    int inflations;
    int failure_count; /* atomic, as are the next two */
    int has_failed;
    int artefacts; /* crashes that came only of looping */
    bool is_open;
    bool has_looped;

    GMutex lock; /* for the rest */
    FmMemory *memory;
    FmDictionary *dictionary;
    FmDictionary *grown;
    GPtrArray *added_seeds;
    GPtrArray *unwalked; /* GBytes that reached new edges, as are the next */
    GPtrArray *unshared;
    GPtrArray *patterns; /* GBytes of the last plain slice, for MemorySanitizer */
};

/* Passes FmFailure on to triage, as far as the quota allows. */
void fm_fuzz_target_hand_over(FmFuzzTarget *fuzz_target, GPtrArray *failures);

/* Hands over the `inputs` that fault in the replay build. Returns how many were run. */
guint fm_fuzz_target_replay(FmFuzzTarget *fuzz_target, const GPtrArray *inputs, double seconds,
                            FmDeadline deadline);

/* Decides anew whether a program may loop in one process. */
void fm_fuzz_target_check_loop(FmFuzzTarget *fuzz_target, FmDeadline deadline);

/* Adds the corpus's new pioneers to `unwalked` and `unshared`. */
void fm_fuzz_target_gather_pioneers(FmFuzzTarget *fuzz_target);

/* Notes which saved files fail, since they must not be stored where anybody can read them. */
void fm_fuzz_target_save_triggers(FmFuzzTarget *fuzz_target);
