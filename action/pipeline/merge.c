#include "pipeline/merge.h"

#include "base/file.h"
#include "base/log.h"
#include "coverage/coverage.h"
#include "oracle/gate.h"
#include "pipeline/changes.h"
#include "pipeline/finish.h"
#include "pipeline/identity.h"

static void keep_larger(FmCount *count, FmCount other)
{
    if (other.covered > count->covered)
        *count = other;
}

static void add_progress(GPtrArray *harnesses, const FmProgress *more)
{
    FM_EACH(FmProgress, progress, harnesses) {
        if (g_strcmp0(progress->harness.name, more->harness.name) != 0)
            continue;
        progress->executions += more->executions;
        progress->executions_per_second += more->executions_per_second;
        progress->seconds += more->seconds;
        progress->measured |= more->measured;
        progress->input_lines = MAX(progress->input_lines, more->input_lines);
        progress->is_stuck = (progress->is_stuck || more->is_stuck) && progress->input_lines == 0;
        keep_larger(&progress->coverage.lines, more->coverage.lines);
        keep_larger(&progress->coverage.branches, more->coverage.branches);
        return;
    }
    g_ptr_array_add(harnesses, fm_progress_copy(more));
}

static void add_expenses(GPtrArray *expenses, const GPtrArray *more)
{
    FM_EACH(FmExpense, expense, expenses) {
        FM_EACH(const FmExpense, other, more)
            expense->seconds += g_strcmp0(expense->name, other->name) == 0 ? other->seconds : 0;
    }
}

/* A gap stays one only if no shard got past it. */
static void keep_shared_gaps(GPtrArray *gaps, const GPtrArray *others)
{
    for (guint i = gaps->len; i-- > 0;) {
        const FmGap *gap = gaps->pdata[i];
        bool shared = false;
        FM_EACH(const FmGap, other, others)
            shared = shared || (other->line == gap->line && g_strcmp0(other->path, gap->path) == 0);
        if (!shared)
            g_ptr_array_remove_index(gaps, i);
    }
}

static void add_shard(FmReport *report, const FmReport *shard)
{
    FmShortfall *shortfall = &report->run.shortfall;
    const FmShortfall *more = &shard->run.shortfall;
    shortfall->untriaged += more->untriaged;
    shortfall->slow += more->slow;
    if (more->fault)
        fm_text_set(&shortfall->fault, more->fault);
    if (more->base)
        fm_text_set(&shortfall->base, more->base);
    FM_EACH(const char, sentence, more->broken)
        fm_strings_add_once(shortfall->broken, sentence);
    report->run.executions += shard->run.executions;
    report->run.build_seconds = MAX(report->run.build_seconds, shard->run.build_seconds);
    report->run.total_seconds = MAX(report->run.total_seconds, shard->run.total_seconds);
    FM_EACH(const char, warning, shard->run.warnings)
        fm_strings_add_once(report->run.warnings, warning);
    FM_EACH(const FmProgress, progress, shard->harnesses)
        add_progress(report->harnesses, progress);
    fm_coverage_add(&report->coverage, &shard->coverage);
    keep_shared_gaps(report->gaps, shard->gaps);
    add_expenses(report->core_time, shard->core_time);
    fm_record_add_all(&fm_recipe_type, report->recipes, shard->recipes);
    report->usage.requests += shard->usage.requests;
    report->usage.input_tokens += shard->usage.input_tokens;
    report->usage.cached_tokens += shard->usage.cached_tokens;
    report->usage.output_tokens += shard->usage.output_tokens;
}

/* The newest report, with those of the same commit added. */
static FmReport *combine(const GPtrArray *reports)
{
    const FmReport *newest = reports->pdata[0];
    FM_EACH(const FmReport, shard, reports) {
        if (g_strcmp0(shard->run.started, newest->run.started) > 0)
            newest = shard;
    }
    FmReport *report = fm_report_copy(newest);
    g_autoptr(GPtrArray) seen = fm_strings_new();
    fm_strings_add(seen, newest->run.shard, NULL);
    FM_EACH(const FmReport, shard, reports) {
        if (shard != newest && g_strcmp0(shard->run.commit, newest->run.commit) == 0) {
            add_shard(report, shard);
            if (shard->run.shard)
                fm_strings_add_once(seen, shard->run.shard);
        }
    }
    const char *total = newest->run.shard ? strchr(newest->run.shard, '/') : NULL;
    report->run.shortfall.lost_shards =
        total ? MAX((int)g_ascii_strtoull(total + 1, NULL, 10) - (int)seen->len, 0) : 0;
    g_clear_pointer(&report->run.shard, g_free);
    return report;
}

static bool complete(FmReport *report, FmStore *store, const FmOptions *options, GError **error)
{
    FmRun *run = &report->run;
    run->number = MAX(run->number, fm_store_run_number(store) - 1);
    run->coverage = report->coverage.totals;
    g_ptr_array_extend_and_steal(run->warnings, fm_log_warnings());
    if (fm_options_given(options, "fail-on") || !run->fail_on)
        fm_text_set(&run->fail_on, options->fail_on);
    if (fm_options_given(options, "fail-verdicts") || run->fail_verdicts->len == 0) {
        g_ptr_array_set_size(run->fail_verdicts, 0);
        fm_strings_add_all(run->fail_verdicts, options->fail_verdicts);
        run->fails_on_limits = !fm_options_given(options, "fail-verdicts");
    }
    FM_EACH(FmProgress, progress, report->harnesses) {
        g_autofree char *folder = fm_store_corpus_folder(store, progress->harness.name);
        g_autoptr(GPtrArray) files = fm_folder_list(folder, false);
        progress->saved = (int)files->len;
    }
    g_ptr_array_set_size(report->findings, 0);
    g_ptr_array_set_size(report->rounds, 0);
    g_ptr_array_set_size(report->earlier_runs, 0);
    if (!fm_store_fill_report(store, report, error))
        return false;
    fm_changes_find_unreached(report);
    fm_gate_decide(report);
    return true;
}

static GPtrArray *open_shards(const GPtrArray *folders, GPtrArray *reports, GError **error)
{
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func((GDestroyNotify)fm_store_close);
    g_autoptr(GError) cause = NULL;
    FM_EACH(const char, folder, folders) {
        g_clear_error(&cause);
        g_autoptr(FmStore) shard = fm_store_open(folder, FM_STORE_READ, &cause);
        FmReport *report = shard ? fm_store_report(shard, &cause) : NULL;
        if (!report) {
            fm_log_warn("a shard is left out: %s", cause->message);
            continue;
        }
        g_ptr_array_add(reports, report);
        if (shards->len > 0 && !fm_identity_match(shards->pdata[0], shard, error))
            return NULL;
        g_ptr_array_add(shards, g_steal_pointer(&shard));
    }
    if (shards->len > 0)
        return g_steal_pointer(&shards);
    fm_fail(error, cause->code, "there is no state to merge. Give the shards' --state folders.");
    return NULL;
}

bool fm_pipeline_merge(const FmOptions *options, bool *failed, GError **error)
{
    g_autoptr(GPtrArray) reports = fm_report_list_new();
    g_autoptr(GPtrArray) shards = open_shards(options->arguments, reports, error);
    g_autoptr(FmStore) store = shards ? fm_store_open(options->state, FM_STORE_WRITE, error) : NULL;
    if (!store || !fm_identity_match(shards->pdata[0], store, error))
        return false;
    g_autoptr(FmReport) report = combine(reports);
    for (guint i = 0; i < shards->len; i++) {
        if (!fm_store_merge(store, shards->pdata[i], error))
            return false;
        g_autofree char *change = fm_store_change(shards->pdata[i]);
        if (g_strcmp0(((FmReport *)reports->pdata[i])->run.started, report->run.started) == 0)
            fm_store_use_change(store, change);
    }
    if (!complete(report, store, options, error))
        return false;
    *failed = report->run.failed;
    bool saved = fm_finish_save(report, store, options, options->source, error);
    fm_finish_print(report, options, options->source);
    return saved && (*failed || !report->run.incomplete ||
                     fm_fail(error, FM_ERROR_FAILED, "%s", report->run.reason));
}
