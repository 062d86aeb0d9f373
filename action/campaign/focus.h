/* Finds the inputs that come nearest to changed lines, so that fuzzing starts from those. */
#pragma once

#include "campaign/campaign.h"
#include "fuzz/merger.h"

typedef struct FmFocus FmFocus;

/* For an FM_VARIANT_LIBFUZZER target, which is borrowed. NULL where none of its code changed. */
FmFocus *fm_focus_new(const FmTarget *target, const FmCampaignOptions *options,
                      FmDeadline deadline);
void fm_focus_free(FmFocus *focus);

/*
 * Takes in `inputs` (GBytes), and returns those that are at least as near as any before. For one
 * thread at a time.
 */
GPtrArray *fm_focus_add(FmFocus *focus, const GPtrArray *inputs, FmDeadline deadline);

/* A new folder with the nearest so far, or NULL where there are none. Any thread may call. */
FmScratch *fm_focus_lend(FmFocus *focus);

/* Each of a few `inputs`, cut at every length near its end, and at some others. */
GPtrArray *fm_focus_cut(const GPtrArray *inputs);
