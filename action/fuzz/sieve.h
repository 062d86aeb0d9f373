/* Tells the inputs that add coverage from those that do not, by one measure for both engines. */
#pragma once

#include "fuzz/stage.h"

/* Remembers all that it has seen. Not for several threads at once. */
typedef struct FmSieve FmSieve;

/* For an FM_VARIANT_LIBFUZZER target, which may be isolated, and is borrowed. */
FmSieve *fm_sieve_new(const FmTarget *target, GError **error);
void fm_sieve_free(FmSieve *sieve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSieve, fm_sieve_free)

/*
 * Runs `inputs` (GBytes) in order, going on past crashes, and gives an FmSifted for each. Appends
 * to `failures` an FmFailure for each new way of failing. A target that cannot start is an error.
 */
GArray *fm_sieve_run(FmSieve *sieve, const GPtrArray *inputs, FmAllowance allowance,
                     GPtrArray *failures, FmDeadline deadline, GError **error);

/* Sorts GBytes so that of two that reach the same, the smaller is kept. */
void fm_sieve_sort(GPtrArray *inputs);

/* Appends a few plain inputs, so that an engine has something to start from. */
void fm_sieve_add_starters(GPtrArray *inputs);
