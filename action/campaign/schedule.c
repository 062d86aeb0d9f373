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
#define OTHER_SHARD_WEIGHT 0.1 /* for a harness that is left to others */
#define LEAST_ENGINE_SHARE 0.15
#define SLICE_PER_LOADING 12
#define MOST_ROUNDS_PER_SLICE 4

/* What an engine spends on a corpus before it fuzzes: so many runs, and more for each file. */
static const struct {
    double runs;
    double seconds_per_file;
} loading[FM_ENGINE_COUNT] = {[FM_ENGINE_AFL] = {4, 2e-4}, [FM_ENGINE_LIBFUZZER] = {1, 2e-4}};

bool fm_schedule_on_plateau(const FmStanding *standing)
{
    return standing->flat_rounds >= FLAT_ROUNDS_TO_PLATEAU;
}

/* Every harness runs once in a run. Beside the best, those with the fewest rounds go first. */
static FmStanding *next_newcomer(const GPtrArray *standings)
{
    FmStanding *next = NULL;
    FM_EACH(FmStanding, standing, standings) {
        if (!standing->ready || standing->seconds > 0)
            continue;
        if (standing == standings->pdata[0])
            return standing;
        if (!next || standing->left_to_others < next->left_to_others ||
            (standing->left_to_others == next->left_to_others && standing->rounds < next->rounds))
            next = standing;
    }
    return next;
}

static double weight(const FmStanding *standing, double largest_share)
{
    double part =
        standing->rounds_here == 0 || largest_share == 0 ? 1 : standing->share / largest_share;
    return MAX(part, LEAST_WEIGHT) * (standing->left_to_others ? OTHER_SHARD_WEIGHT : 1);
}

double fm_schedule_weight(const GPtrArray *standings, const FmStanding *standing)
{
    double largest_share = 0;
    FM_EACH(const FmStanding, each, standings)
        largest_share = MAX(largest_share, each->share);
    return weight(standing, largest_share);
}

/* Among those that reach the change, or the others: the furthest behind its weight. */
static FmStanding *next_of_group(const GPtrArray *standings, bool reaches_change,
                                 bool stop_on_plateau)
{
    double largest_share = 0;
    bool some_gain = false;
    FM_EACH(const FmStanding, standing, standings) {
        if (standing->ready && standing->reaches_change == reaches_change) {
            largest_share = MAX(largest_share, standing->share);
            some_gain |= standing->flat_rounds == 0;
        }
    }
    FmStanding *next = NULL;
    double least = INFINITY;
    FM_EACH(FmStanding, standing, standings) {
        if (!standing->ready || standing->reaches_change != reaches_change ||
            (fm_schedule_on_plateau(standing) && (some_gain || stop_on_plateau)))
            continue;
        double served = standing->seconds / weight(standing, largest_share);
        if (served < least) {
            least = served;
            next = standing;
        }
    }
    return next;
}

FmStanding *fm_schedule_next(const GPtrArray *standings, bool stop_on_plateau)
{
    FmStanding *next = next_newcomer(standings);
    if (next)
        return next;
    double all = 0, on_change = 0;
    FM_EACH(const FmStanding, standing, standings) {
        all += standing->seconds;
        on_change += standing->reaches_change ? standing->seconds : 0;
    }
    bool change_first = on_change < CHANGE_SHARE * all;
    next = next_of_group(standings, change_first, stop_on_plateau);
    return next ? next : next_of_group(standings, !change_first, stop_on_plateau);
}

double fm_schedule_round_seconds(const FmStanding *standing, double budget)
{
    double full = MIN(ldexp(FIRST_ROUND_SECONDS, MIN(standing->rounds, 16)), LONGEST_ROUND_SECONDS);
    double first = MAX(budget / FIRST_ROUNDS_PER_BUDGET, SHORTEST_SLICE_SECONDS);
    return MIN(full, ldexp(first, MIN(standing->rounds_here, 16)));
}

void fm_schedule_end_round(FmStanding *standing, double percent, double plateau)
{
    standing->flat_rounds = percent - standing->percent < plateau ? standing->flat_rounds + 1 : 0;
    standing->percent = percent;
    standing->rounds++;
    standing->rounds_here++;
}

/* The share of the time that AFL++'s yield earns it. */
static double earned_by_afl(const FmStanding *standing)
{
    const FmYield *afl = &standing->yields[FM_ENGINE_AFL];
    const FmYield *libfuzzer = &standing->yields[FM_ENGINE_LIBFUZZER];
    if (!libfuzzer->tried || !afl->tried)
        return 0.5;
    /* A little is added to each, so that two engines that bring nothing split evenly. */
    double afl_rate = afl->gain / afl->seconds + 1e-3;
    double libfuzzer_rate = libfuzzer->gain / libfuzzer->seconds + 1e-3;
    double earned = afl_rate / (afl_rate + libfuzzer_rate);
    return CLAMP(earned, LEAST_ENGINE_SHARE, 1 - LEAST_ENGINE_SHARE);
}

/* The shortest slice that is worth the loading. */
static double least_seconds(const FmStanding *standing, FmEngineKind engine)
{
    double seconds = loading[engine].runs * standing->corpus_seconds +
                     loading[engine].seconds_per_file * standing->corpus_files;
    return CLAMP(SLICE_PER_LOADING * seconds, SHORTEST_SLICE_SECONDS, LONGEST_SLICE_SECONDS);
}

FmEngineKind fm_schedule_engine(const FmStanding *standing, double seconds_left)
{
    const FmYield *afl = &standing->yields[FM_ENGINE_AFL];
    const FmYield *libfuzzer = &standing->yields[FM_ENGINE_LIBFUZZER];
    /* libFuzzer starts sooner, so it makes more of the first seconds and of the last. */
    if (!libfuzzer->tried ||
        MIN(standing->seconds, seconds_left) < least_seconds(standing, FM_ENGINE_AFL))
        return FM_ENGINE_LIBFUZZER;
    double had = afl->seconds / (afl->seconds + libfuzzer->seconds);
    return had <= earned_by_afl(standing) ? FM_ENGINE_AFL : FM_ENGINE_LIBFUZZER;
}

double fm_schedule_slice_seconds(const FmStanding *standing, FmEngineKind engine,
                                 double round_seconds, double elapsed)
{
    /* Short at first, when coverage grows fast and the cores have most to tell each other. */
    double seconds = MIN(round_seconds, elapsed) / 2;
    /* A small share comes in small parts. */
    double earned = earned_by_afl(standing);
    seconds *= MIN(1, 2 * (engine == FM_ENGINE_AFL ? earned : 1 - earned));
    double least = MIN(least_seconds(standing, engine), MOST_ROUNDS_PER_SLICE * round_seconds);
    return CLAMP(seconds, least, LONGEST_SLICE_SECONDS);
}

void fm_schedule_charge(FmStanding *standing, FmEngineKind engine, double seconds)
{
    /* The later half of the time so far makes seven eighths of a yield. */
    double kept = standing->seconds / (standing->seconds + seconds);
    for (int kind = 0; kind < FM_ENGINE_COUNT; kind++) {
        standing->yields[kind].gain *= kept * kept;
        standing->yields[kind].seconds *= kept * kept;
    }
    standing->yields[engine].tried = true;
    standing->yields[engine].seconds += seconds;
    standing->seconds += seconds;
}

void fm_schedule_credit(FmStanding *standing, FmEngineKind engine, double gain)
{
    standing->yields[engine].gain += gain;
}

bool fm_schedule_left_to_others(guint rank, guint count, int shard, int shards)
{
    return shards > 1 && count >= (guint)shards && rank % (guint)shards != (guint)shard - 1;
}
