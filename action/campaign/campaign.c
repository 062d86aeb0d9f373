#include <string.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "campaign/internal.h"

#define MEMORY_BUILD_SHARE 0.2

static const char *const work_names[FM_WORK_COUNT] = {
    [FM_WORK_FUZZING] = "running targets",
    [FM_WORK_BUILDING] = "building for AFL++ and coverage",
    [FM_WORK_OPENING] = "linking harnesses and trying seeds",
    [FM_WORK_MERGING] = "merging corpora",
    [FM_WORK_MEASURING] = "measuring coverage and gaps",
    [FM_WORK_SWEEPING] = "replaying for leaks, deep recursion and uninitialised reads",
};

static void free_slot(void *data)
{
    FmSlot *slot = data;
    g_clear_pointer(&slot->fuzz_target, fm_fuzz_target_free);
    g_clear_pointer(&slot->replacement, fm_harness_free);
    fm_coverage_free(slot->coverage);
    fm_coverage_free(slot->without_input);
    fm_progress_free(slot->progress);
    g_free(slot);
}

FmCampaign *fm_campaign_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options)
{
    FmCampaign *campaign = g_new0(FmCampaign, 1);
    campaign->build = build;
    campaign->store = store;
    campaign->options = options;
    campaign->made = g_get_real_time();
    campaign->blockers = fm_blockers_new(fm_build_project(build), options->functions);
    campaign->exchange = fm_exchange_new();
    campaign->slots = g_ptr_array_new_with_free_func(free_slot);
    campaign->coverage = fm_coverage_new();
    g_mutex_init(&campaign->lock);
    g_cond_init(&campaign->changed);
    return campaign;
}

void fm_campaign_free(FmCampaign *campaign)
{
    if (!campaign)
        return;
    g_clear_pointer(&campaign->builder, g_thread_join);
    g_ptr_array_unref(campaign->slots);
    fm_coverage_free(campaign->coverage);
    fm_blockers_free(campaign->blockers);
    fm_exchange_free(campaign->exchange);
    g_cond_clear(&campaign->changed);
    g_mutex_clear(&campaign->lock);
    g_free(campaign);
}

static void build_variant(FmCampaign *campaign, FmVariant variant)
{
    g_mutex_lock(&campaign->lock);
    FmDeadline start = fm_deadline_in(0), deadline = fm_campaign_last_moment(campaign);
    bool wanted = campaign->running && !campaign->built[variant];
    g_mutex_unlock(&campaign->lock);
    if (!wanted)
        return;
    /* Any other failure comes again, with its words, when a harness asks for the variant. */
    g_autoptr(GError) error = NULL;
    fm_build_prepare(campaign->build, variant, deadline, &error);
    FM_LOCK(&campaign->lock);
    campaign->built[variant] = !g_error_matches(error, FM_ERROR, FM_ERROR_TIMEOUT);
    campaign->work_seconds[FM_WORK_BUILDING] += fm_seconds_since(start);
    g_cond_broadcast(&campaign->changed);
}

static bool has_program(FmCampaign *campaign)
{
    FM_LOCK(&campaign->lock);
    FM_EACH(const FmSlot, slot, campaign->slots)
        if (slot->progress->harness.isolated)
            return true;
    return false;
}

/* A large library gets there over several runs, since objects are kept. */
static void build_for_memory(FmCampaign *campaign)
{
    g_mutex_lock(&campaign->lock);
    FmDeadline start = fm_deadline_in(0),
               deadline = fm_deadline_share(campaign->deadline, MEMORY_BUILD_SHARE);
    bool wanted = campaign->running && !campaign->has_tried_memory;
    campaign->has_tried_memory |= wanted;
    g_mutex_unlock(&campaign->lock);
    if (!wanted)
        return;
    g_autofree char *problem = fm_build_memory_problem(campaign->build, NULL, deadline);
    g_autoptr(GError) error = NULL;
    bool is_built =
        !problem && fm_build_prepare(campaign->build, FM_VARIANT_MEMORY, deadline, &error);
    if (!is_built)
        fm_log_info("Uninitialised reads are not looked for: %s.",
                    problem
                        ?: error->code == FM_ERROR_TIMEOUT
                           ? "there was no time to compile for that"
                           : "the library does not compile for that");
    FM_LOCK(&campaign->lock);
    campaign->built[FM_VARIANT_MEMORY] = is_built;
    campaign->work_seconds[FM_WORK_BUILDING] += fm_seconds_since(start);
}

/* Beside the workers, who fuzz with libFuzzer meanwhile where they can. */
static gpointer build_variants(gpointer data)
{
    FmCampaign *campaign = data;
    if (!campaign->options->libfuzzer)
        build_variant(campaign, FM_VARIANT_AFL);
    build_variant(campaign, FM_VARIANT_COVERAGE);
    if (campaign->options->afl || has_program(campaign))
        build_variant(campaign, FM_VARIANT_AFL);
    if (campaign->options->tracks_uninitialised)
        build_for_memory(campaign);
    return NULL;
}

bool fm_campaign_run(FmCampaign *campaign, FmDeadline deadline, GError **error)
{
    (void)error;
    g_clear_pointer(&campaign->builder, g_thread_join);
    g_mutex_lock(&campaign->lock);
    campaign->started = fm_deadline_in(0);
    campaign->deadline = deadline;
    campaign->running = campaign->slots->len > 0;
    g_mutex_unlock(&campaign->lock);

    campaign->builder = g_thread_new("variants", build_variants, campaign);
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    for (int i = 0; i < campaign->options->jobs; i++)
        g_ptr_array_add(workers, g_thread_new("worker", fm_campaign_work, campaign));
    FM_EACH(GThread, worker, workers)
        g_thread_join(worker);

    FM_LOCK(&campaign->lock);
    campaign->running = false;
    FM_EACH(FmSlot, slot, campaign->slots)
        fm_campaign_settle(campaign, slot);
    campaign->earlier_seconds += fm_seconds_since(campaign->started) * campaign->options->jobs;
    return true;
}

void fm_campaign_end_by(FmCampaign *campaign, FmDeadline deadline)
{
    FM_LOCK(&campaign->lock);
    campaign->deadline = MIN(campaign->deadline, deadline);
}

static FmSlot *find_slot(const FmCampaign *campaign, const char *name)
{
    FM_EACH(FmSlot, slot, campaign->slots) {
        if (g_str_equal(slot->progress->harness.name, name))
            return slot;
    }
    return NULL;
}

/* Not the files that a trial has put there since the run began. */
static int count_restored(const FmCampaign *campaign, const char *folder, const GPtrArray *names)
{
    int count = 0;
    FM_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        count += lstat(path, &status) == 0 &&
                 status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000 <=
                     campaign->made;
    }
    return count;
}

void fm_campaign_add(FmCampaign *campaign, const FmHarness *harness)
{
    g_autofree char *folder = fm_store_corpus_folder(campaign->store, harness->name);
    g_autoptr(GPtrArray) files = fm_folder_list(folder, false);
    int restored = count_restored(campaign, folder, files);
    FM_LOCK(&campaign->lock);
    FmSlot *slot = find_slot(campaign, harness->name);
    if (!slot) {
        slot = g_new0(FmSlot, 1);
        slot->coverage = fm_coverage_new();
        slot->progress = fm_progress_new();
        slot->progress->restored = restored;
        slot->progress->saved = (int)files->len;
        g_ptr_array_add(campaign->slots, slot);
    }
    g_clear_pointer(&slot->replacement, fm_harness_free);
    slot->replacement = fm_harness_copy(harness);
    fm_campaign_settle(campaign, slot);
    g_cond_broadcast(&campaign->changed);
}

static FmFuzzTarget *find_fuzz_target(const FmCampaign *campaign, const char *name, GError **error)
{
    const FmSlot *slot = find_slot(campaign, name);
    if (!slot)
        fm_fail(error, FM_ERROR_USAGE, "no harness is named %s", name);
    return slot ? slot->fuzz_target : NULL;
}

bool fm_campaign_add_seed(FmCampaign *campaign, const char *harness, GBytes *seed, GError **error)
{
    if (g_bytes_get_size(seed) > FM_LIMIT_INPUT)
        return fm_fail(error, FM_ERROR_USAGE, "a seed may have at most %zu bytes", FM_LIMIT_INPUT);
    FM_LOCK(&campaign->lock);
    FmFuzzTarget *fuzz_target = find_fuzz_target(campaign, harness, error);
    if (fuzz_target)
        fm_fuzz_target_add_seed(fuzz_target, seed);
    return fuzz_target != NULL;
}

bool fm_campaign_add_token(FmCampaign *campaign, const char *harness, GBytes *token, GError **error)
{
    FM_LOCK(&campaign->lock);
    FmFuzzTarget *fuzz_target = find_fuzz_target(campaign, harness, error);
    if (fuzz_target)
        fm_fuzz_target_add_token(fuzz_target, token);
    return fuzz_target != NULL;
}

void fm_campaign_skip_gap(FmCampaign *campaign, const char *path, int line, const char *reason)
{
    fm_blockers_skip(campaign->blockers, path, line, reason);
}

static const char *activity(const FmCampaign *campaign, const FmSlot *slot)
{
    bool afl = slot->running[FM_ENGINE_AFL], libfuzzer = slot->running[FM_ENGINE_LIBFUZZER];
    if (afl || libfuzzer) {
        return !libfuzzer ? "fuzzing with afl"
               : !afl     ? "fuzzing with libfuzzer"
                          : "fuzzing with afl and libfuzzer";
    }
    if (slot->users > 0)
        return slot->closing ? "measuring coverage" : "trying seeds";
    if (slot->state == FM_SLOT_FAILED || slot->state == FM_SLOT_RETIRED)
        return slot->state == FM_SLOT_FAILED ? "failed" : "retired";
    if (slot->slices > 0 && fm_schedule_on_plateau(&slot->stats))
        return "plateau";
    if (campaign->running)
        return "waiting";
    return slot->slices > 0 ? "done" : "not fuzzed in this run";
}

GPtrArray *fm_campaign_progress(FmCampaign *campaign)
{
    FM_LOCK(&campaign->lock);
    GPtrArray *all = fm_progress_list_new();
    FM_EACH(const FmSlot, slot, campaign->slots) {
        FmProgress *progress = fm_progress_copy(slot->progress);
        progress->activity = g_strdup(activity(campaign, slot));
        if (progress->seconds > 0)
            progress->executions_per_second = progress->executions / progress->seconds;
        g_ptr_array_add(all, progress);
    }
    return all;
}

FmHarness *fm_campaign_reaching_change(FmCampaign *campaign)
{
    FM_LOCK(&campaign->lock);
    const FmSlot *best = NULL;
    FM_EACH(const FmSlot, slot, campaign->slots)
        if (slot->stats.reaches_change && slot->state == FM_SLOT_OPEN &&
            (!best || slot->stats.share > best->stats.share))
            best = slot;
    return best ? fm_harness_copy(&best->progress->harness) : NULL;
}

FmCoverage *fm_campaign_coverage(FmCampaign *campaign)
{
    FM_LOCK(&campaign->lock);
    return fm_coverage_copy(campaign->coverage);
}

GPtrArray *fm_campaign_gaps(FmCampaign *campaign)
{
    return fm_blockers_gaps(campaign->blockers);
}

static void add_expense(GPtrArray *expenses, const char *name, double seconds)
{
    FmExpense *expense = fm_expense_new();
    expense->name = g_strdup(name);
    expense->seconds = seconds;
    g_ptr_array_add(expenses, expense);
}

GPtrArray *fm_campaign_core_time(FmCampaign *campaign)
{
    FM_LOCK(&campaign->lock);
    double rest = campaign->earlier_seconds;
    if (campaign->running)
        rest += fm_seconds_since(campaign->started) * campaign->options->jobs;
    GPtrArray *expenses = fm_expense_list_new();
    for (int work = 0; work < FM_WORK_COUNT; work++) {
        add_expense(expenses, work_names[work], campaign->work_seconds[work]);
        rest -= campaign->work_seconds[work];
    }
    add_expense(expenses, "triage, harness trials, other programs and idling", MAX(rest, 0));
    return expenses;
}
