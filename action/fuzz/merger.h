/* Tells the inputs that add coverage from those that do not, by one measure for both engines. */
#pragma once

#include "fuzz/stage.h"

/* Remembers all that it has seen. Not for several threads at once. */
typedef struct FmMerger FmMerger;

/* For an FM_VARIANT_LIBFUZZER target, which may be isolated, and is borrowed. */
FmMerger *fm_merger_new(const FmTarget *target, GError **error);
void fm_merger_free(FmMerger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmMerger, fm_merger_free)

/*
 * Runs `inputs` (GBytes) in order, going on past crashes, and gives an FmMerged for each. Appends
 * to `failures` an FmFailure for each new way of failing. A target that cannot start is an error.
 */
GArray *fm_merger_run(FmMerger *merger, const GPtrArray *inputs, FmAllowance allowance,
                      GPtrArray *failures, FmDeadline deadline, GError **error);

/* What the library or program wrote (GBytes) for inputs that reached new edges, since the last
 * call. */
GPtrArray *fm_merger_take_outputs(FmMerger *merger);

/* Each edge's offset in the program, as guint64, or NULL. */
GBytes *fm_merger_places(FmMerger *merger, FmDeadline deadline);

/* Gives each of those edges a weight of one byte, for FmMerged. */
bool fm_merger_weigh(FmMerger *merger, const GByteArray *weights);

/* Sorts GBytes so that of two that reach the same, the smaller is kept. */
void fm_merger_sort(GPtrArray *inputs);

/* Appends a few plain inputs, so that an engine has something to start from. */
void fm_merger_add_starters(GPtrArray *inputs);
