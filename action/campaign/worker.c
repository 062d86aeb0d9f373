/* What each core does: opens harnesses, runs slices of an engine, and ends rounds. */
#include "base/lock.h"
#include "base/log.h"
#include "campaign/internal.h"
#include "campaign/slice.h"
#include "campaign/sweep.h"
#include "campaign/walk.h"

#define IDLE_SECONDS 0.1
#define SHORTEST_USEFUL_SLICE_SECONDS 0.5
#define MERGE_SECONDS 0.3
#define EXCHANGE_SECONDS 0.5

/* Shares of the whole time. */
#define MOST_FOR_CLOSING 0.4
#define MOST_FOR_OPENING 0.25
#define MOST_FOR_SEEDS 0.15

#define FUZZING_PER_UPKEEP 8    /* at least, in a round after the first */
#define FUZZING_PER_OPENING 1.5 /* at least, in a slice */
#define WALK_SHARE 0.5          /* of a slice, after it */
#define SLICES_PER_LONG_INPUTS 4
#define SLOW_EXECUTIONS_PER_SECOND 3000

/* What counts as much as a new edge. Where nothing is new, the faster engine meets more bugs. */
#define FEATURES_PER_EDGE 8.0
#define EXECUTIONS_PER_EDGE 20000.0

static double whole_seconds(const FmCampaign *campaign)
{
    return (double)(campaign->deadline - campaign->started) / G_USEC_PER_SEC;
}

static bool has_open_round(const FmSlot *slot)
{
    return slot->tally.slices[FM_ENGINE_AFL] + slot->tally.slices[FM_ENGINE_LIBFUZZER] > 0;
}

/* What is left for fuzzing, once there is time to end every round that is under way. */
static double fuzzing_seconds_left(const FmCampaign *campaign)
{
    double all = 0, longest = 0;
    FM_EACH(const FmSlot, slot, campaign->slots) {
        if (has_open_round(slot) || slot->users > 0) {
            all += slot->closing_seconds;
            longest = MAX(longest, slot->closing_seconds);
        }
    }
    double closing = MERGE_SECONDS + MAX(all / campaign->options->jobs, longest);
    return fm_deadline_left(campaign->deadline) -
           MIN(closing, MOST_FOR_CLOSING * whole_seconds(campaign));
}

/* What each harness would get of an even split. */
static double even_seconds(const FmCampaign *campaign)
{
    int harnesses = 0;
    FM_EACH(const FmSlot, slot, campaign->slots)
        harnesses += slot->state <= FM_SLOT_OPEN;
    return whole_seconds(campaign) * campaign->options->jobs / MAX(harnesses, 1);
}

static double round_seconds(const FmCampaign *campaign, const FmSlot *slot)
{
    /* A small harness shows in a few short rounds that it has nothing more to give. */
    double budget = even_seconds(campaign) * fm_schedule_weight(campaign->slots, &slot->stats);
    double worthwhile =
        campaign->options->stop_on_plateau ? 0 : FUZZING_PER_UPKEEP * slot->upkeep_seconds;
    return MAX(fm_schedule_round_seconds(&slot->stats, budget), worthwhile);
}

static bool may_use(const FmCampaign *campaign, const FmSlot *slot, FmEngineKind engine)
{
    if (slot->broken[engine])
        return false;
    /* Only AFL++ forks for each input, so such a program runs under it whatever the options say. */
    if (fm_fuzz_target_forks(slot->fuzz_target))
        return engine == FM_ENGINE_AFL;
    return engine == FM_ENGINE_AFL ? campaign->options->afl : campaign->options->libfuzzer;
}

static bool can_use_now(const FmCampaign *campaign, const FmSlot *slot, FmEngineKind engine)
{
    return may_use(campaign, slot, engine) &&
           (engine != FM_ENGINE_AFL || campaign->built[FM_VARIANT_AFL]);
}

/* With more harnesses than the time can bear, the rest wait for the next run, and go first then. */
static bool may_open_more(const FmCampaign *campaign)
{
    double cores_seconds = whole_seconds(campaign) * campaign->options->jobs;
    double each = campaign->opening_seconds / MAX(campaign->opened, 1);
    bool some_gain = false;
    FM_EACH(const FmSlot, slot, campaign->slots)
        some_gain |= slot->state == FM_SLOT_OPEN && slot->stats.flat_rounds == 0;
    if (!some_gain)
        return fuzzing_seconds_left(campaign) > each;
    return campaign->opening_seconds < MOST_FOR_OPENING * cores_seconds &&
           fuzzing_seconds_left(campaign) > 3 * each;
}

static FmSlot *next_to_fuzz(FmCampaign *campaign)
{
    bool any_usable = false;
    FM_EACH(FmSlot, slot, campaign->slots) {
        fm_campaign_settle(campaign, slot);
        slot->stats.ready = slot->state == FM_SLOT_OPEN &&
                            !fm_campaign_is_replacing(campaign, slot) &&
                            (can_use_now(campaign, slot, FM_ENGINE_AFL) ||
                             can_use_now(campaign, slot, FM_ENGINE_LIBFUZZER));
        any_usable |= slot->stats.ready;
    }
    bool opens = !any_usable || may_open_more(campaign);
    FM_EACH(FmSlot, slot, campaign->slots)
        slot->stats.ready |= opens && slot->state == FM_SLOT_WAITING;
    return (FmSlot *)fm_schedule_next(campaign->slots, campaign->options->stop_on_plateau);
}

static FmSlot *next_to_close(const FmCampaign *campaign, bool ending)
{
    FM_EACH(FmSlot, slot, campaign->slots) {
        if (slot->closing || !has_open_round(slot) || slot->state == FM_SLOT_OPENING)
            continue;
        bool due = campaign->built[FM_VARIANT_COVERAGE] &&
                   slot->tally.seconds >= round_seconds(campaign, slot);
        if (ending ? slot->users == 0 : due)
            return slot;
    }
    return NULL;
}

static void note_corpus(FmSlot *slot, const FmCorpusFigures *figures)
{
    slot->progress->saved = figures->saved;
    slot->progress->is_stuck = figures->useful == 0 && fm_fuzz_target_has_failed(slot->fuzz_target);
    slot->stats.corpus_files = figures->useful;
    slot->stats.corpus_seconds = figures->seconds;
}

static void open_slot(FmCampaign *campaign, FmSlot *slot)
{
    slot->state = FM_SLOT_OPENING;
    double for_corpus = MAX(MOST_FOR_SEEDS * whole_seconds(campaign), FM_CAMPAIGN_GRACE_SECONDS);
    double for_seeds =
        CLAMP(MOST_FOR_SEEDS * even_seconds(campaign), FM_CAMPAIGN_GRACE_SECONDS, for_corpus);
    FmDeadline start = fm_deadline_in(0), deadline = fm_campaign_last_moment(campaign);

    g_mutex_unlock(&campaign->lock);
    g_autoptr(GError) error = NULL;
    bool opened = fm_fuzz_target_open(slot->fuzz_target, for_corpus, for_seeds, deadline, &error);
    if (opened) {
        fm_fuzz_target_exchange(slot->fuzz_target, campaign->exchange,
                                MIN(deadline, fm_deadline_in(EXCHANGE_SECONDS)));
        fm_sweep_change(slot->fuzz_target, for_seeds, deadline);
    }
    FmCorpusFigures figures =
        opened ? fm_fuzz_target_figures(slot->fuzz_target) : (FmCorpusFigures){0};
    g_mutex_lock(&campaign->lock);

    slot->state = opened ? FM_SLOT_OPEN : FM_SLOT_FAILED;
    if (g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
        fm_text_set(&slot->progress->refusal, error->message);
    if (opened)
        note_corpus(slot, &figures);
    else if (!fm_stop_requested() &&
             !(slot->progress->executions > 0 && error->code == FM_ERROR_TIMEOUT))
        fm_log_warn("harness %s was not fuzzed: %s", slot->progress->harness.name, error->message);
    fm_log_debug("%s: opened in %.1f s", slot->progress->harness.name, fm_seconds_since(start));
    campaign->opened++;
    slot->opening_seconds = MIN(fm_seconds_since(start), for_seeds);
    campaign->opening_seconds += fm_seconds_since(start);
    campaign->work_seconds[FM_WORK_OPENING] += fm_seconds_since(start);
}

typedef struct {
    FmCampaign *campaign;
    FmSlot *slot;
} Running;

static bool tick(gint64 executions, void *data)
{
    const Running *running = data;
    FmCampaign *campaign = running->campaign;
    FmSlot *slot = running->slot;
    FM_LOCK(&campaign->lock);
    slot->progress->executions += executions;
    slot->tally.executions += executions;
    if (fm_campaign_is_replacing(campaign, slot))
        return false;
    if (slot->progress->executions == 0)
        return !fm_deadline_passed(fm_campaign_last_moment(campaign));
    return fuzzing_seconds_left(campaign) > 0;
}

static FmSlice plan_slice(FmCampaign *campaign, FmSlot *slot)
{
    bool afl = can_use_now(campaign, slot, FM_ENGINE_AFL);
    FmSlice slice = {.engine = afl ? FM_ENGINE_AFL : FM_ENGINE_LIBFUZZER, .tick = tick};
    if (afl && can_use_now(campaign, slot, FM_ENGINE_LIBFUZZER))
        slice.engine = fm_schedule_engine(&slot->stats, fuzzing_seconds_left(campaign));
    slice.long_inputs = ++slot->slices % SLICES_PER_LONG_INPUTS == 0;
    slice.is_focused = slot->slices % 2 == 1;
    slice.is_thrifty =
        !slice.long_inputs && !slot->needs_room &&
        (slot->progress->executions < SLOW_EXECUTIONS_PER_SECOND * slot->progress->seconds ||
         slot->stats.corpus_files < SLOW_EXECUTIONS_PER_SECOND * slot->stats.corpus_seconds);
    slice.compare_values =
        fm_schedule_on_plateau(&slot->stats) && g_random_int_range(0, slot->stalled ? 2 : 4) == 0;
    /* Long inputs run slowly, which matters while coverage still grows. */
    bool brief = slice.long_inputs && !slot->stalled;
    slice.seconds =
        fm_schedule_slice_seconds(&slot->stats, slice.engine, round_seconds(campaign, slot),
                                  brief ? 0 : fm_seconds_since(campaign->started));
    slice.seconds = MAX(slice.seconds, FUZZING_PER_OPENING * slot->opening_seconds);
    /* No stub of a slice is left over at the end. */
    if (fuzzing_seconds_left(campaign) < 1.3 * slice.seconds)
        slice.seconds *= 1.3;
    return slice;
}

static void give_up_on(FmCampaign *campaign, FmSlot *slot, FmEngineKind engine,
                       const FmSliceResult *result, const GError *error)
{
    slot->broken[engine] = true;
    if (!result->engine_failed)
        slot->broken[FM_ENGINE_AFL] = slot->broken[FM_ENGINE_LIBFUZZER] = true;
    if (!may_use(campaign, slot, FM_ENGINE_AFL) && !may_use(campaign, slot, FM_ENGINE_LIBFUZZER))
        slot->state = FM_SLOT_FAILED;
    if (!fm_stop_requested() && !g_error_matches(error, FM_ERROR, FM_ERROR_TIMEOUT)) {
        fm_log_warn("harness %s is no longer fuzzed with %s: %s", slot->progress->harness.name,
                    result->engine_failed ? fm_engine_names[engine] : "any engine", error->message);
    }
}

static void fuzz_slot(FmCampaign *campaign, FmSlot *slot)
{
    FmSlice slice = plan_slice(campaign, slot);
    Running running = {campaign, slot};
    slice.data = &running;
    fm_schedule_charge(&slot->stats, slice.engine, slice.seconds);
    slot->running[slice.engine]++;
    FmDeadline start = fm_deadline_in(0), deadline = fm_campaign_last_moment(campaign),
               end = fm_deadline_in(fuzzing_seconds_left(campaign));

    g_mutex_unlock(&campaign->lock);
    g_autoptr(GError) error = NULL;
    FmSliceResult result;
    bool ran = fm_slice_run(slot->fuzz_target, &slice, &result, deadline, &error);
    double walking =
        ran ? fm_walk_pioneers(slot->fuzz_target, WALK_SHARE * result.seconds, end) : 0;
    result.seconds += walking;
    result.cpu_seconds += walking;
    FmCorpusFigures figures = fm_fuzz_target_figures(slot->fuzz_target);
    g_mutex_lock(&campaign->lock);

    /* It was charged beforehand, and may have been cut short. */
    slot->stats.seconds += MAX(result.seconds, SHORTEST_USEFUL_SLICE_SECONDS) - slice.seconds;
    slot->running[slice.engine]--;
    if (!ran)
        give_up_on(campaign, slot, slice.engine, &result, error);
    fm_schedule_credit(&slot->stats, slice.engine,
                       result.gain.edges + result.gain.features / FEATURES_PER_EDGE +
                           result.executions / EXECUTIONS_PER_EDGE);
    slot->stalled = result.gain.edges == 0;
    slot->needs_room |= slice.is_thrifty && result.failures * 4 > result.executions;
    note_corpus(slot, &figures);
    slot->progress->seconds += result.seconds;
    slot->tally.seconds += result.seconds;
    slot->tally.gain.kept += result.gain.kept;
    slot->tally.slices[slice.engine] += result.seconds > 0;
    campaign->work_seconds[FM_WORK_FUZZING] += MIN(result.cpu_seconds, result.seconds);
    campaign->work_seconds[FM_WORK_MERGING] += fm_seconds_since(start) - result.seconds;
}

/* Whether a harness could run but for a library that is still being built. */
static bool awaits_afl(const FmCampaign *campaign)
{
    FM_EACH(const FmSlot, slot, campaign->slots) {
        if (slot->state == FM_SLOT_OPEN && !campaign->built[FM_VARIANT_AFL] && slot->slices == 0)
            return true;
    }
    return false;
}

static bool has_run_nothing(const FmCampaign *campaign)
{
    FM_EACH(const FmSlot, slot, campaign->slots) {
        if (slot->progress->executions > 0)
            return false;
    }
    return true;
}

static bool has_time_to_fuzz(const FmCampaign *campaign)
{
    return has_run_nothing(campaign)
               ? !fm_deadline_passed(fm_campaign_last_moment(campaign))
               : fuzzing_seconds_left(campaign) > SHORTEST_USEFUL_SLICE_SECONDS;
}

/* Returns false where there is nothing to do now. */
static bool do_next_task(FmCampaign *campaign)
{
    FmSlot *to_fuzz = has_time_to_fuzz(campaign) ? next_to_fuzz(campaign) : NULL;
    FmSlot *to_close = next_to_close(campaign, !to_fuzz);
    FmSlot *slot = to_close ? to_close : to_fuzz;
    if (!slot)
        return false;
    campaign->busy++;
    slot->users++;
    if (to_close) {
        slot->closing = true;
        if (slot->state == FM_SLOT_WAITING)
            open_slot(campaign, slot);
        if (fm_fuzz_target_is_open(slot->fuzz_target))
            fm_campaign_end_round(campaign, slot, !to_fuzz);
        else
            slot->tally = (FmTally){0};
        slot->closing = false;
    } else if (slot->state == FM_SLOT_WAITING) {
        open_slot(campaign, slot);
    } else {
        fuzz_slot(campaign, slot);
    }
    slot->users--;
    campaign->busy--;
    fm_campaign_settle(campaign, slot);
    g_cond_broadcast(&campaign->changed);
    return true;
}

gpointer fm_campaign_work(gpointer data)
{
    FmCampaign *campaign = data;
    FM_LOCK(&campaign->lock);
    for (;;) {
        if (do_next_task(campaign))
            continue;
        if (campaign->busy == 0 && !(awaits_afl(campaign) && has_time_to_fuzz(campaign)))
            return NULL;
        g_cond_wait_until(&campaign->changed, &campaign->lock, fm_deadline_in(IDLE_SECONDS));
    }
}
