/* A short run of one engine on one core, outside a campaign: for trials and patch checks. */
#pragma once

#include "sandbox/target.h"

typedef struct {
    const GPtrArray *seeds; /* GBytes; may be empty, crashing or slow */
    const char *dictionary; /* text in AFL++'s and libFuzzer's format, or NULL */
    gint64 max_executions;  /* 0 for as many as fit */
    unsigned random_seed;   /* 0 for any */
    guint64 max_crashes;    /* each costs a new process; 0 for no limit */
} FmBurstOptions;

typedef struct {
    gint64 executions;
    GPtrArray *corpus;  /* GBytes that added coverage, seeds among them */
    GPtrArray *crashes; /* GBytes that crashed, hung or ran out of memory */
} FmBurst;

/*
 * Fuzzes an FM_VARIANT_LIBFUZZER target, going on past crashes, and returns by the deadline. An
 * isolated target must be FM_VARIANT_AFL instead.
 */
FmBurst *fm_burst_run(const FmTarget *target, const FmBurstOptions *options, FmDeadline deadline,
                      GError **error);
void fm_burst_free(FmBurst *burst);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmBurst, fm_burst_free)
