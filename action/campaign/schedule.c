#include "campaign/schedule.h"

#include <math.h>

#include "base/text.h"

#define FIRST_ROUND_SECONDS 30.0
#define LONGEST_ROUND_SECONDS 960.0
#define SHORTEST_SLICE_SECONDS 2.0
#define LONGEST_SLICE_SECONDS 120.0

/* Four doubling rounds fit any budget: 1 + 2 + 4 + 8. */
#define FIRST_ROUNDS_PER_BUDGET 15

#define FLAT_ROUNDS_TO_PLATEAU 2
#define CHANGE_SHARE 0.8       /* of all time, for the harnesses that reach changed lines */
#define LEAST_WEIGHT 0.05      /* of the heaviest harness's */
#define PLATEAU_WEIGHT 0.3     /* bugs lie in code that is covered too */
#define PACE_WEIGHT 0.7        /* added, for one that gains at FULL_PACE or more */
#define FULL_PACE 0.002        /* of the lines of the heaviest, in each second */
#define OTHER_SHARD_WEIGHT 0.1 /* for a harness that is left to others */
#define LEAST_AFL_SHARE 0.15
#define LEAST_SANITIZED_SHARE 0.4
#define SLICE_PER_LOADING 12
#define MOST_ROUNDS_PER_SLICE 4

/* What an engine spends on a corpus before it fuzzes: so many runs, and more for each file. */
static const struct {
    double runs;
    double seconds_per_file;
} loading[FM_ENGINE_COUNT] = {[FM_ENGINE_AFL] = {4, 2e-4}, [FM_ENGINE_LIBFUZZER] = {1, 2e-4}};

bool fm_schedule_on_plateau(const FmTargetStats *stats)
{
    return stats->flat_rounds >= FLAT_ROUNDS_TO_PLATEAU;
}

static int place_in_line(const FmTargetStats *stats)
{
    return (stats->left_to_others ? G_MAXINT / 2 : 0) + 2 * stats->rounds + stats->is_program;
}

/* Every harness runs once in a run. Beside the best, those with the fewest rounds go first. */
static FmTargetStats *next_newcomer(const GPtrArray *all_stats)
{
    FmTargetStats *next = NULL;
    FM_EACH(FmTargetStats, stats, all_stats) {
        if (!stats->ready || stats->seconds > 0)
            continue;
        if (stats == all_stats->pdata[0])
            return stats;
        if (!next || place_in_line(stats) < place_in_line(next))
            next = stats;
    }
    return next;
}

static double weight(const FmTargetStats *stats, double largest_share)
{
    double part = stats->rounds_here == 0 || largest_share == 0 ? 1 : stats->share / largest_share;
    part = MAX(part, LEAST_WEIGHT) * (fm_schedule_on_plateau(stats) ? PLATEAU_WEIGHT : 1);
    if (largest_share > 0)
        part += PACE_WEIGHT * MIN(stats->pace / (FULL_PACE * largest_share), 1);
    return MIN(part, 1) * (stats->left_to_others ? OTHER_SHARD_WEIGHT : 1);
}

double fm_schedule_weight(const GPtrArray *all_stats, const FmTargetStats *stats)
{
    double largest_share = 0;
    FM_EACH(const FmTargetStats, each, all_stats)
        largest_share = MAX(largest_share, each->share);
    return weight(stats, largest_share);
}

/* Among those that reach the change, or the others: the furthest behind its weight. */
static FmTargetStats *next_of_group(const GPtrArray *all_stats, bool reaches_change,
                                    bool stop_on_plateau)
{
    double largest_share = 0;
    FM_EACH(const FmTargetStats, stats, all_stats) {
        if (stats->ready && stats->reaches_change == reaches_change)
            largest_share = MAX(largest_share, stats->share);
    }
    FmTargetStats *next = NULL;
    double least = INFINITY;
    FM_EACH(FmTargetStats, stats, all_stats) {
        if (!stats->ready || stats->reaches_change != reaches_change ||
            (fm_schedule_on_plateau(stats) && stop_on_plateau))
            continue;
        double served = stats->seconds / weight(stats, largest_share);
        if (served < least) {
            least = served;
            next = stats;
        }
    }
    return next;
}

FmTargetStats *fm_schedule_next(const GPtrArray *all_stats, bool stop_on_plateau)
{
    FmTargetStats *next = next_newcomer(all_stats);
    if (next)
        return next;
    double all = 0, on_change = 0;
    FM_EACH(const FmTargetStats, stats, all_stats) {
        all += stats->seconds;
        on_change += stats->reaches_change ? stats->seconds : 0;
    }
    bool change_first = on_change < CHANGE_SHARE * all;
    next = next_of_group(all_stats, change_first, stop_on_plateau);
    return next ? next : next_of_group(all_stats, !change_first, stop_on_plateau);
}

double fm_schedule_round_seconds(const FmTargetStats *stats, double budget)
{
    double full = MIN(ldexp(FIRST_ROUND_SECONDS, MIN(stats->rounds, 16)), LONGEST_ROUND_SECONDS);
    double first = MAX(budget / FIRST_ROUNDS_PER_BUDGET, SHORTEST_SLICE_SECONDS);
    return MIN(full, ldexp(first, MIN(stats->rounds_here, 16)));
}

void fm_schedule_end_round(FmTargetStats *stats, double percent, double plateau)
{
    stats->flat_rounds = percent - stats->percent < plateau ? stats->flat_rounds + 1 : 0;
    stats->percent = percent;
    stats->rounds++;
    stats->rounds_here++;
}

/* The share of the time that AFL++'s yield earns it. */
static double earned_by_afl(const FmTargetStats *stats)
{
    const FmYield *afl = &stats->yields[FM_ENGINE_AFL];
    const FmYield *libfuzzer = &stats->yields[FM_ENGINE_LIBFUZZER];
    if (!libfuzzer->tried || !afl->tried)
        return 0.5;
    /* A little is added to each, so that two engines that bring nothing split evenly. */
    double afl_rate = afl->gain / afl->seconds + 1e-3;
    double libfuzzer_rate = libfuzzer->gain / libfuzzer->seconds + 1e-3;
    double earned = afl_rate / (afl_rate + libfuzzer_rate);
    return CLAMP(earned, LEAST_AFL_SHARE, 1 - LEAST_SANITIZED_SHARE);
}

/* The shortest slice that is worth the loading. */
static double least_seconds(const FmTargetStats *stats, FmEngineKind engine)
{
    double seconds = loading[engine].runs * stats->corpus_seconds +
                     loading[engine].seconds_per_file * stats->corpus_files;
    return CLAMP(SLICE_PER_LOADING * seconds, SHORTEST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
}

FmEngineKind fm_schedule_engine(const FmTargetStats *stats, double seconds_left)
{
    const FmYield *afl = &stats->yields[FM_ENGINE_AFL];
    const FmYield *libfuzzer = &stats->yields[FM_ENGINE_LIBFUZZER];
    /* libFuzzer starts sooner, so it makes more of the first seconds and of the last. */
    if (!libfuzzer->tried ||
        MIN(stats->seconds, seconds_left) < least_seconds(stats, FM_ENGINE_AFL))
        return FM_ENGINE_LIBFUZZER;
    double had = afl->seconds / (afl->seconds + libfuzzer->seconds);
    return had <= earned_by_afl(stats) ? FM_ENGINE_AFL : FM_ENGINE_LIBFUZZER;
}

double fm_schedule_slice_seconds(const FmTargetStats *stats, FmEngineKind engine,
                                 double round_seconds, double elapsed)
{
    /* Short at first, when coverage grows fast and the cores have most to tell each other. */
    double seconds = MIN(round_seconds, elapsed) / 2;
    /* A small share comes in small parts. */
    double earned = earned_by_afl(stats);
    seconds *= MIN(1, 2 * (engine == FM_ENGINE_AFL ? earned : 1 - earned));
    double least = MIN(least_seconds(stats, engine), MOST_ROUNDS_PER_SLICE * round_seconds);
    return CLAMP(seconds, least, LONGEST_SLICE_SECONDS);
}

void fm_schedule_charge(FmTargetStats *stats, FmEngineKind engine, double seconds)
{
    /* The later half of the time so far makes seven eighths of a yield. */
    double kept = stats->seconds / (stats->seconds + seconds);
    for (int kind = 0; kind < FM_ENGINE_COUNT; kind++) {
        stats->yields[kind].gain *= kept * kept;
        stats->yields[kind].seconds *= kept * kept;
    }
    stats->yields[engine].tried = true;
    stats->yields[engine].seconds += seconds;
    stats->seconds += seconds;
}

void fm_schedule_credit(FmTargetStats *stats, FmEngineKind engine, double gain)
{
    stats->yields[engine].gain += gain;
}

bool fm_schedule_left_to_others(guint rank, guint count, int shard, int shards)
{
    return shards > 1 && count >= (guint)shards && rank % (guint)shards != (guint)shard - 1;
}
