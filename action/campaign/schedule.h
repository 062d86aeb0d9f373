/* Decides which harness and engine get a core next, and for how long. Pure arithmetic. */
#pragma once

#include "fuzz/engine.h"

/* What an engine lately brought for its time. Both fade as time passes. */
typedef struct {
    double gain;
    double seconds;
    bool tried;
} FmYield;

/* All that the schedule knows of one harness. Seconds are those of a core, in this run. */
typedef struct {
    bool ready;            /* can take a core now */
    double seconds;        /* given to it so far, slices under way included */
    double share;          /* the lines that it adds to the union; 0 until measured */
    double pace;           /* the lines that its last round added to the union, for each second */
    bool reaches_change;   /* runs a line that differs from the base */
    bool left_to_others;   /* another shard takes most care of it */
    bool is_program;       /* and so has not won a trial */
    int rounds;            /* ended, in all runs */
    int rounds_here;       /* and in this one */
    int flat_rounds;       /* in a row, each with a gain under the plateau's */
    double percent;        /* of lines, after the last round */
    int corpus_files;      /* that an engine loads */
    double corpus_seconds; /* to run them once */
    FmYield yields[FM_ENGINE_COUNT];
} FmTargetStats;

/* Of `all_stats` (FmTargetStats *), the one whose turn it is, or NULL where none should run now. */
FmTargetStats *fm_schedule_next(const GPtrArray *all_stats, bool stop_on_plateau);

/* Up to 1, for the harness that adds most lines: how much time `stats` deserves. */
double fm_schedule_weight(const GPtrArray *all_stats, const FmTargetStats *stats);

/* `budget` is about the time that the harness will get in this run. */
double fm_schedule_round_seconds(const FmTargetStats *stats, double budget);

/* One run of an engine, `elapsed` seconds into the campaign. */
double fm_schedule_slice_seconds(const FmTargetStats *stats, FmEngineKind engine,
                                 double round_seconds, double elapsed);

/* Ends a round at `percent` of lines. One that gains under `plateau` points is flat. */
void fm_schedule_end_round(FmTargetStats *stats, double percent, double plateau);
bool fm_schedule_on_plateau(const FmTargetStats *stats);

/* Where both engines are at hand: the one that has had less time than its yield earns. */
FmEngineKind fm_schedule_engine(const FmTargetStats *stats, double seconds_left);

/* When a slice starts, and when it has brought `gain`. */
void fm_schedule_charge(FmTargetStats *stats, FmEngineKind engine, double seconds);
void fm_schedule_credit(FmTargetStats *stats, FmEngineKind engine, double gain);

/* Whether shard `shard` (from 1) leaves the harness at `rank` of `count` mostly to another. */
bool fm_schedule_left_to_others(guint rank, guint count, int shard, int shards);
