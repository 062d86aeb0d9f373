/* The end of a round: coverage, the plateau rule, the actions on gaps, and the record. */
#include "base/log.h"
#include "campaign/internal.h"
#include "campaign/pieces.h"
#include "campaign/sweep.h"
#include "coverage/coverage.h"

/* Of a round's time. */
#define SWEEP_SHARE 0.02
#define SEEDS_SHARE 0.1
#define PRUNING_SHARE 0.05
#define SHORTEST_PRUNING_SECONDS 0.5
#define SHORTEST_SWEEP_SECONDS 0.3
#define SHORTEST_MEMORY_SECONDS 0.7
/* Many harnesses make many short rounds, so the costly sweeps have a budget in all. */
#define ALL_SWEEPS_SHARE 0.05
#define FREE_SWEEP_SECONDS 3.0
#define SAMPLE_FILES 100
/* More inputs than this would not each add coverage, if the code took no notice of them. */
#define FEW_FILES 64

/* Minimising runs the whole corpus, so it waits until that has grown by this share. */
#define GROWTH_TO_MINIMISE 0.1

static double line_percent(const FmCoverage *coverage)
{
    const FmCount *lines = &coverage->totals.lines;
    return lines->total ? 100.0 * lines->covered / lines->total : 0;
}

static bool reaches(const FmCoverage *coverage, const GPtrArray *changed)
{
    FM_EACH(const FmLines, file, changed) {
        for (guint i = 0; i < file->lines->len; i++) {
            if (fm_coverage_line_hits(coverage, file->path,
                                      g_array_index(file->lines, guint32, i)) > 0)
                return true;
        }
    }
    return false;
}

static void weigh_slots(FmCampaign *campaign)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    FM_EACH(const FmSlot, slot, campaign->slots)
        g_ptr_array_add(parts, slot->coverage);
    g_autoptr(GArray) shares = fm_coverage_shares(parts);
    for (guint i = 0; i < shares->len; i++)
        if (((const FmCoverage *)parts->pdata[i])->files->len > 0)
            ((FmSlot *)campaign->slots->pdata[i])->stats.share = g_array_index(shares, double, i);
}

static FmRound *start_record(const FmSlot *slot, const FmTally *tally)
{
    FmRound *round = fm_round_new();
    round->number = slot->stats.rounds;
    round->harness = g_strdup(slot->progress->harness.name);
    round->time = fm_text_now();
    round->seconds = tally->seconds;
    round->executions = tally->executions;
    round->coverage = slot->coverage->totals;
    return round;
}

/* Takes in what was measured, which is NULL where that failed, and starts the round's note. */
static GString *judge(FmCampaign *campaign, FmSlot *slot, const FmTally *tally,
                      const FmCoverage *measured)
{
    FmTargetStats *stats = &slot->stats;
    GString *note = g_string_new(NULL);
    for (int engine = 0; engine < FM_ENGINE_COUNT; engine++) {
        if (tally->slices[engine])
            g_string_append_printf(note, "%s%s", note->len ? " and " : "", fm_engine_names[engine]);
    }
    g_string_append_printf(note, " kept %d input%s", tally->gain.kept,
                           tally->gain.kept == 1 ? "" : "s");
    if (!measured) {
        stats->rounds++;
        stats->rounds_here++;
        return g_string_append(note, "; coverage not measured");
    }
    fm_coverage_add(slot->coverage, measured);
    double before = campaign->coverage->totals.lines.covered;
    fm_coverage_add(campaign->coverage, measured);
    /* The first round measures the seeds too. */
    stats->pace = stats->rounds_here
                      ? (campaign->coverage->totals.lines.covered - before) / MAX(tally->seconds, 1)
                      : 0;
    slot->progress->coverage = slot->coverage->totals;
    slot->progress->measured = true;
    slot->progress->input_lines =
        slot->without_input ? fm_coverage_count_beyond(slot->coverage, slot->without_input)
                            : (int)slot->coverage->totals.lines.covered;
    stats->reaches_change = reaches(slot->coverage, campaign->options->changed);
    weigh_slots(campaign);

    double percent = line_percent(slot->coverage);
    g_string_append_printf(note, "; %.1f%% of lines (%+.1f)", percent, percent - stats->percent);
    fm_schedule_end_round(stats, percent, campaign->options->plateau);
    if (fm_schedule_on_plateau(stats))
        g_string_append(note, "; plateau");
    return note;
}

static void steer(FmBlockers *blockers, FmFuzzTarget *fuzz_target, const FmCoverage *own,
                  GString *note)
{
    g_autoptr(GPtrArray) sample = fm_fuzz_target_sample(fuzz_target, SAMPLE_FILES);
    g_autoptr(FmAdvice) advice = fm_blockers_advise(blockers, own, sample);
    int tokens = 0;
    FM_EACH(GBytes, token, advice->tokens)
        tokens += fm_fuzz_target_add_token(fuzz_target, token);
    FM_EACH(GBytes, seed, advice->seeds)
        fm_fuzz_target_add_seed(fuzz_target, seed);
    g_string_append_printf(note, "; %d gap%s", advice->gaps, advice->gaps == 1 ? "" : "s");
    if (tokens > 0 || advice->seeds->len > 0)
        g_string_append_printf(note, ", tokens added: %d, seeds: %u", tokens, advice->seeds->len);
}

static void publish(FmCampaign *campaign, FmRound *round)
{
    g_autoptr(GError) error = NULL;
    round->run = fm_store_run_number(campaign->store);
    if (!fm_store_add_round(campaign->store, round, &error))
        fm_log_warn("a round was not recorded: %s", error->message);
    fm_log_debug("%s: round %d: %s", round->harness, round->number, round->note);
    if (campaign->options->on_round)
        campaign->options->on_round(round, campaign->options->data);
}

/* The seconds since `*mark`, which moves on to now. */
static double lap(FmDeadline *mark)
{
    double seconds = fm_seconds_since(*mark);
    *mark = fm_deadline_in(0);
    return seconds;
}

void fm_campaign_end_round(FmCampaign *campaign, FmSlot *slot, bool last)
{
    FmFuzzTarget *fuzz_target = slot->fuzz_target;
    FmTally tally = slot->tally;
    slot->tally = (FmTally){0};
    FmDeadline deadline = campaign->deadline, last_moment = fm_campaign_last_moment(campaign);
    FmDeadline mark = fm_deadline_in(0);

    g_mutex_unlock(&campaign->lock);
    g_autoptr(GError) error = NULL;
    g_autoptr(FmCoverage) measured = fm_fuzz_target_measure(fuzz_target, last_moment, &error);
    FmCoverage *without_input =
        measured && !slot->without_input && fm_fuzz_target_figures(fuzz_target).useful < FEW_FILES
            ? fm_fuzz_target_measure_no_input(fuzz_target, last_moment)
            : NULL;
    g_mutex_lock(&campaign->lock);
    if (without_input)
        slot->without_input = without_input;

    if (!measured && !fm_stop_requested())
        fm_log_warn("the coverage of %s was not measured: %s", slot->progress->harness.name,
                    error->message);
    g_autoptr(GString) note = judge(campaign, slot, &tally, measured);
    g_autoptr(FmRound) round = start_record(slot, &tally);
    g_autoptr(FmCoverage) all = fm_coverage_copy(campaign->coverage);
    g_autoptr(FmCoverage) own = fm_coverage_copy(slot->coverage);
    FmTargetStats stats = slot->stats;
    double spent =
        fm_seconds_since(campaign->started) * campaign->options->jobs + campaign->earlier_seconds;
    bool can_afford =
        campaign->work_seconds[FM_WORK_SWEEPING] < FREE_SWEEP_SECONDS + ALL_SWEEPS_SHARE * spent;
    bool has_memory = campaign->built[FM_VARIANT_MEMORY] && (can_afford || last);

    g_mutex_unlock(&campaign->lock);
    fm_blockers_update(campaign->blockers, all);
    steer(campaign->blockers, fuzz_target, own, note);
    /* A failure comes again in the next slice. */
    double for_seeds = MAX(SEEDS_SHARE * tally.seconds, SHORTEST_PRUNING_SECONDS);
    fm_fuzz_target_try_seeds(fuzz_target, MIN(last_moment, fm_deadline_in(for_seeds)), NULL);
    if (!last)
        fm_fuzz_target_exchange(fuzz_target, campaign->exchange,
                                MIN(deadline, fm_deadline_in(for_seeds)));
    double measuring = lap(&mark);

    fm_sweep_corpus(fuzz_target, MAX(SWEEP_SHARE * tally.seconds, SHORTEST_SWEEP_SECONDS),
                    !last && can_afford, last_moment);
    if (!last)
        fm_sweep_change(fuzz_target, for_seeds, deadline);
    if (can_afford)
        fm_pieces_sweep(fuzz_target, SHORTEST_SWEEP_SECONDS, deadline);
    if (has_memory)
        fm_sweep_uninitialised(
            fuzz_target, MAX(SWEEP_SHARE * tally.seconds, SHORTEST_MEMORY_SECONDS), last_moment);
    double sweeping = lap(&mark);
    if (tally.gain.kept > GROWTH_TO_MINIMISE * fm_fuzz_target_figures(fuzz_target).saved)
        fm_fuzz_target_minimise(fuzz_target, deadline);
    double for_pruning = MAX(PRUNING_SHARE * tally.seconds, SHORTEST_PRUNING_SECONDS);
    fm_fuzz_target_prune(fuzz_target, MIN(fm_deadline_in(for_pruning), last_moment));
    double merging = lap(&mark);
    round->corpus = fm_fuzz_target_figures(fuzz_target).saved;
    round->crashes = fm_fuzz_target_take_failure_count(fuzz_target);
    round->note = g_strdup(note->str);
    fm_fuzz_target_remember(fuzz_target, &stats);
    publish(campaign, round);
    g_mutex_lock(&campaign->lock);

    slot->progress->saved = round->corpus;
    slot->closing_seconds = measuring + MIN(sweeping, SHORTEST_SWEEP_SECONDS);
    slot->upkeep_seconds = measuring + sweeping + merging;
    campaign->work_seconds[FM_WORK_MEASURING] += measuring;
    campaign->work_seconds[FM_WORK_SWEEPING] += sweeping;
    campaign->work_seconds[FM_WORK_MERGING] += merging;
}
