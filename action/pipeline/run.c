#include "pipeline/run.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "build/health.h"
#include "dashboard/dashboard.h"
#include "oracle/gate.h"
#include "pipeline/changes.h"
#include "pipeline/conclude.h"
#include "pipeline/finish.h"
#include "pipeline/fuzzing.h"
#include "pipeline/tooling.h"
#include "pipeline/unmatched.h"

#define NOTE_TRANSCRIPT "private/agent/transcript"

/* Shares of the time that is left when the stage starts. */
#define RECHECK_SHARE 0.3
#define TRIALS_SHARE 0.2
#define IMPORT_SHARE 0.6
#define SHRINK_SHARE 0.4
#define SHORTEST_SHRINKING 1.0

/* In a short run, a first harness matters more than the time left to fuzz it. */
#define TRIALS_LEAST_SECONDS 10.0
#define TRIALS_MOST_SHARE 0.6

/* The most that is kept back for patches is the larger of these. */
#define PATCH_SHARE 0.25
#define FEW_PATCHES_SECONDS 24.0

#define COMPARE_SECONDS 6.0
#define LONGEST_SECOND_BUILD 120.0 /* of the base, where it is only to compare results */
#define SHORTEST_FUZZING 10.0

/* Triage may overrun --time by this much, so that a crash of the last moment leaves no doubt. */
#define GRACE_SECONDS 2.5
#define GRACE_SHARE 0.1
#define LONGEST_GRACE 20.0

typedef struct {
    FmOptions *options;
    FmWorkspace *workspace;
    FmSession *session;
    FmToolbox toolbox;
    FmAgent *agent; /* NULL without a model */
    FmDeadline end;
    GPtrArray *stages; /* FmExpense */
    FmDeadline stage_start;
    GPtrArray *refusals; /* FmProgress of the harnesses that did not build for --crashes */
    FmComparison comparison;
    bool keep_state; /* though the run failed */
} Run;

static void end_stage(Run *run, const char *name)
{
    double seconds = fm_seconds_since(run->stage_start);
    run->stage_start = fm_deadline_in(0);
    fm_log_debug("stage %s took %.2f s", name, seconds);
    FM_EACH(FmExpense, stage, run->stages) {
        if (g_str_equal(stage->name, name)) {
            stage->seconds += seconds;
            return;
        }
    }
    g_ptr_array_add(run->stages, fm_expense_copy(&(FmExpense){(char *)name, seconds}));
}

static FmDeadline with_grace(const Run *run)
{
    double seconds = CLAMP(GRACE_SHARE * run->options->time, GRACE_SECONDS, LONGEST_GRACE);
    return run->end + (gint64)(seconds * G_USEC_PER_SEC);
}

static bool set_recipe(FmToolbox *toolbox, const char *command, GError **error)
{
    const Run *run = toolbox->data;
    return fm_tooling_set_recipe(run->workspace, run->options, command, error);
}

static bool build_or_repair(Run *run, GError **error)
{
    FmDeadline deadline = fm_deadline_in(run->options->build_timeout);
    g_autoptr(GError) cause = NULL;
    if (fm_workspace_build(run->workspace, run->options, &cause))
        return true;
    if (!run->agent || !g_error_matches(cause, FM_ERROR, FM_ERROR_BUILD) ||
        !fm_agent_repair(run->agent, cause->message, deadline)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    fm_log_info("the model repaired the build with: %s", run->workspace->build_options.command);
    return true;
}

static bool build(Run *run, GError **error)
{
    FmWorkspace *workspace = run->workspace;
    if (!fm_health_check_sanitizers(workspace->sandbox, fm_deadline_in(run->options->build_timeout),
                                    error) ||
        !build_or_repair(run, error))
        return false;
    FmDeadline deadline = fm_deadline_in(run->options->build_timeout - workspace->build_seconds);
    bool ok = run->options->no_fuzz ||
              (fm_build_prepare(workspace->build, FM_VARIANT_COVERAGE, deadline, error) &&
               (!fm_strings_contain(run->options->engines, "afl") ||
                fm_build_prepare(workspace->build, FM_VARIANT_AFL, deadline, error)));
    if (run->options->harnesses->len == 0 && !g_str_equal(run->options->generate, "only"))
        g_ptr_array_unref(fm_build_find_harnesses(workspace->build, deadline));
    workspace->build_seconds = fm_seconds_since(workspace->opened);
    end_stage(run, "build");
    return ok;
}

static GPtrArray *read_crashes(const GPtrArray *paths)
{
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(const char, path, paths) {
        g_autoptr(GPtrArray) names = fm_folder_list(path, true);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            fm_strings_add(names, "", NULL);
        if (names->len == 0)
            fm_log_warn("%s holds no file to triage", path);
        FM_EACH(const char, name, names) {
            g_autofree char *file = g_build_filename(path, name, NULL);
            g_autoptr(GError) error = NULL;
            GBytes *input = fm_file_read(file, FM_LIMIT_INPUT, &error);
            if (input)
                g_ptr_array_add(inputs, input);
            else
                fm_log_warn("not triaged: %s", error->message);
        }
    }
    return inputs;
}

static bool fail_for_no_harness(const Run *run, GError **error)
{
    g_autoptr(GString) dropped = g_string_new(NULL);
    FmGenerator *generator = fm_session_generates(run->session) ? run->session->generator : NULL;
    g_autoptr(GPtrArray) considered =
        generator ? fm_generator_entry_points(generator) : g_ptr_array_new();
    for (guint i = 0; i < MIN(considered->len, 40); i++) {
        const FmEntryPoint *entry = considered->pdata[i];
        g_string_append_printf(dropped, "%s\n  %s: %s",
                               i ? "" : " What was considered:", entry->function,
                               entry->note ? entry->note : "not tried");
    }
    if (considered->len > 40)
        g_string_append_printf(dropped, "\n  and %u more", considered->len - 40);
    return fm_fail(error, FM_ERROR_FAILED,
                   "there is nothing to fuzz: no harness, no program that reads a file, and %s. "
                   "Add a file that defines LLVMFuzzerTestOneInput, or name one with --harness.%s",
                   fm_session_generates(run->session)
                       ? "no public function that we could feed bytes to"
                       : "--generate is never",
                   dropped->str);
}

static bool has_own_findings(const Run *run)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(run->workspace->store, NULL);
    return findings && findings->len > 0;
}

/* Without a campaign, nothing else would tell of a harness that does not build. */
static void note_refusals(Run *run, const GPtrArray *harnesses)
{
    FM_EACH(const FmHarness, harness, harnesses) {
        g_autoptr(GError) error = NULL;
        if (harness->origin == FM_ORIGIN_PROJECT)
            fm_target_free(fm_build_target(run->workspace->build, harness, FM_VARIANT_REPLAY,
                                           run->end, &error));
        if (!g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
            continue;
        FmProgress *progress = fm_progress_new();
        fm_record_assign(&fm_harness_type, &progress->harness, harness);
        progress->refusal = g_strdup(error->message);
        g_ptr_array_add(run->refusals, progress);
    }
}

static GPtrArray *all_progress(const Run *run)
{
    return run->options->no_fuzz ? g_ptr_array_ref(run->refusals)
                                 : fm_campaign_progress(run->session->campaign);
}

static bool compare(Run *run, GError **error)
{
    FmWorkspace *workspace = run->workspace;
    const FmOptions *options = run->options, *base = workspace->base_options;
    /* What the head's own .fuzzmend.yml says is not how the base was built. */
    bool keeps_command = fm_options_given(options, "build-command") ||
                         (!workspace->head_options->build_command && !base->build_command);
    FmComparison *comparison = &run->comparison;
    comparison->options = (FmCompareOptions){
        .repo = workspace->repo,
        .base = workspace->base,
        .sandbox = workspace->sandbox,
        .build = &workspace->build_options,
        .command = keeps_command ? workspace->build_options.command : base->build_command,
        .root = (fm_options_given(options, "build-root") ? options : base)->build_root,
        .ignored = fm_build_project(workspace->build)->ignored,
        .build_timeout = options->build_timeout,
    };
    if (!comparison->uncompiled)
        comparison->uncompiled = fm_changes_find_uncompiled(
            workspace->repo, workspace->lacks_base ? NULL : workspace->base,
            fm_build_project(workspace->build));
    g_autofree char *change = fm_store_change(workspace->store);
    g_autoptr(FmHarness) reaching = change && workspace->build_seconds < LONGEST_SECOND_BUILD
                                        ? fm_campaign_reaching_change(run->session->campaign)
                                        : NULL;
    comparison->reaching = reaching;
    comparison->changed = run->session->changed;
    comparison->functions = run->session->functions;
    comparison->samples = run->session->samples;
    comparison->build_seconds = 0;
    bool ok = fm_tracker_compare(run->session->tracker, comparison, run->end, error);
    workspace->build_seconds += comparison->build_seconds;
    run->end += (gint64)(comparison->build_seconds * G_USEC_PER_SEC);
    run->session->deadline = with_grace(run);
    end_stage(run, "base");
    return ok;
}

/* Finishes triage, compares with the base, minimises and patches. */
static bool follow_up(Run *run, GError **error)
{
    if (!fm_tracker_drain(run->session->tracker, with_grace(run), error))
        return false;
    end_stage(run, "triage");
    g_autoptr(GPtrArray) progress = all_progress(run);
    g_clear_pointer(&run->comparison.unbuilt, g_ptr_array_unref);
    run->comparison.unbuilt = fm_conclude_find_optional(progress, run->session);
    if (run->workspace->base && !fm_stop_requested() && !compare(run, error))
        return false;
    FmDeadline shrunk = fm_deadline_share(run->end, run->options->no_patch ? 1 : SHRINK_SHARE);
    FmDeadline latest = run->end + (gint64)(SHORTEST_SHRINKING * G_USEC_PER_SEC);
    if (!fm_tracker_shrink(run->session->tracker,
                           MIN(MAX(shrunk, fm_deadline_in(SHORTEST_SHRINKING)), latest), error))
        return false;
    end_stage(run, "triage");
    g_autoptr(GError) cause = NULL;
    /* With no time, the patcher still writes regression tests and drops patches that went stale. */
    FmDeadline end = run->options->no_patch ? fm_deadline_in(0) : run->end;
    if (!fm_patcher_propose(run->session->patcher, end, &cause) && !fm_deadline_passed(end))
        fm_log_warn("patches could not be tried: %s", cause->message);
    end_stage(run, "patches");
    return true;
}

/* Replays what is known, chooses the harnesses and triages --crashes. */
static bool prepare(Run *run, GError **error)
{
    const FmOptions *options = run->options;
    FmSession *session = run->session;
    bool only_recheck = options->no_fuzz && options->crashes->len == 0;
    if (!fm_tracker_recheck(session->tracker,
                            fm_deadline_share(run->end, only_recheck ? 0.8 : RECHECK_SHARE), error))
        return false;
    end_stage(run, "known findings");
    if (only_recheck)
        return true;

    double left = fm_deadline_left(run->end);
    double for_trials =
        MAX(left * TRIALS_SHARE, MIN(TRIALS_LEAST_SECONDS, left * TRIALS_MOST_SHARE));
    g_autoptr(GPtrArray) harnesses =
        fm_session_add_harnesses(session, fm_deadline_in(for_trials), error);
    if (!harnesses)
        return false;
    if (harnesses->len == 0 && run->agent && fm_session_generates(session)) {
        fm_agent_write_harnesses(run->agent, fm_deadline_share(run->end, TRIALS_MOST_SHARE));
        g_autoptr(GPtrArray) written = fm_campaign_progress(session->campaign);
        FM_EACH(const FmProgress, progress, written)
            g_ptr_array_add(harnesses, fm_harness_copy(&progress->harness));
    }
    end_stage(run, "harnesses");
    /* The candidates may all have crashed because of the change, which only the base can show. */
    if (harnesses->len == 0 && !fm_tracker_drain(session->tracker, run->end, error))
        return false;
    if (harnesses->len == 0 && run->workspace->base && has_own_findings(run)) {
        run->keep_state = true;
        return follow_up(run, error) && fail_for_no_harness(run, error);
    }
    if (harnesses->len == 0)
        return fail_for_no_harness(run, error);
    fm_log_info("%u harness%s, after %.1f s of building", harnesses->len,
                harnesses->len == 1 ? "" : "es", run->workspace->build_seconds);

    if (options->no_fuzz)
        note_refusals(run, harnesses);
    g_autoptr(GPtrArray) crashes = read_crashes(options->crashes);
    bool ok = crashes->len == 0 ||
              fm_tracker_import(session->tracker, harnesses, crashes,
                                fm_deadline_share(run->end, options->no_fuzz ? 0.95 : IMPORT_SHARE),
                                error);
    end_stage(run, "triage");
    return ok;
}

static double follow_up_seconds(void *data)
{
    const Run *run = data;
    FmBacklog backlog = fm_tracker_backlog(run->session->tracker);
    double for_patches = run->options->no_patch ? 0 : fm_patcher_estimate(run->session->patcher);
    double seconds = backlog.seconds +
                     MIN(for_patches, MAX(PATCH_SHARE * run->options->time, FEW_PATCHES_SECONDS));
    /* On a second pass, the slow inputs of the first have been seen to. */
    bool may_hang = backlog.slow > 0 && run->comparison.settled->len == 0;
    if (run->workspace->base && (backlog.slow + backlog.untriaged > 0 || has_own_findings(run)))
        seconds += COMPARE_SECONDS + (may_hang ? FM_LIMIT_INPUT_SECONDS : 0);
    return seconds;
}

/* For a campaign whose harnesses are all retired. */
static bool find_more_harnesses(Run *run)
{
    bool found =
        run->session->generator && fm_session_generates(run->session) &&
        fm_fuzzing_extend(run->session, fm_deadline_share(run->end, TRIALS_MOST_SHARE)) > 0;
    end_stage(run, "harnesses");
    return found;
}

static bool work(Run *run, GError **error)
{
    if (!prepare(run, error))
        return false;
    run->keep_state = true;
    FmAgentWork tasks = {!run->options->no_fuzz && fm_session_generates(run->session),
                         !run->options->no_patch, &run->session->rounds};
    if (run->agent)
        fm_agent_start(run->agent, tasks, run->end);
    if (run->options->no_fuzz)
        return follow_up(run, error);
    /* Time that patches were given and did not need goes back to fuzzing. */
    for (bool again = true; again;) {
        gint64 before = fm_fuzzing_executions(run->session);
        bool ok = fm_fuzzing_run(run->session, run->end, follow_up_seconds, run, error);
        end_stage(run, "fuzzing");
        if (!follow_up(run, ok ? error : NULL) || !ok)
            return false;
        again = !run->options->stop_on_plateau && fm_deadline_left(run->end) > SHORTEST_FUZZING &&
                (fm_fuzzing_executions(run->session) > before || find_more_harnesses(run));
    }
    return true;
}

static FmReport *live_report(void *session, GError **error)
{
    return fm_session_report(session, error);
}

static FmDashboard *start_dashboard(const Run *run)
{
    bool watched = isatty(STDERR_FILENO) && !fm_environment("CI") && !run->options->no_fuzz;
    if (g_str_equal(run->options->dashboard, "auto") ? !watched
                                                     : g_str_equal(run->options->dashboard, "off"))
        return NULL;
    FmDashboardOptions options = {
        .port = run->options->port,
        .root = fm_build_project(run->workspace->build)->root,
        .live = true,
        .report = live_report,
        .data = run->session,
    };
    g_autoptr(GError) error = NULL;
    FmDashboard *dashboard = fm_dashboard_start(&options, &error);
    if (dashboard)
        fm_log_info("watch at %s", fm_dashboard_address(dashboard));
    else
        fm_log_warn("%s", error->message);
    return dashboard;
}

static void add_usage(const Run *run, FmReport *report)
{
    g_autoptr(FmUsage) usage = fm_agent_usage(run->agent);
    fm_record_assign(&fm_usage_type, &report->usage, usage);
    fm_store_set_note(run->workspace->store, NOTE_TRANSCRIPT, fm_agent_transcript(run->agent));
}

/* The transcript is no part of the public copy of --out, since it may tell of any finding. */
static void write_transcript(const Run *run)
{
    g_autofree char *path = g_build_filename(run->options->out, "transcript.jsonl", NULL);
    g_autoptr(GError) error = NULL;
    if (run->agent && !fm_file_write(path, fm_agent_transcript(run->agent), -1, &error))
        fm_log_warn("%s", error->message);
}

static void add_shortfall(const Run *run, const GError *cause, FmRun *record)
{
    FmShortfall *shortfall = &record->shortfall;
    FmBacklog backlog = fm_tracker_backlog(run->session->tracker);
    g_autoptr(GPtrArray) progress = all_progress(run);
    record->was_to_fuzz = !run->options->no_fuzz;
    shortfall->fault =
        g_strdup(fm_stop_requested() ? "the run was stopped by a signal. What it found is kept."
                 : cause             ? cause->message
                                     : NULL);
    shortfall->base = g_strdup(run->comparison.base_problem);
    shortfall->untriaged = backlog.untriaged;
    shortfall->slow = run->workspace->base ? run->comparison.slow : backlog.slow;
    fm_conclude_list_broken(progress, run->comparison.unbuilt, shortfall->broken);
    for (guint i = 0;
         run->comparison.uncompiled && !shortfall->base && i < run->comparison.uncompiled->len; i++)
        g_ptr_array_add(shortfall->broken,
                        g_strdup_printf("The change edits %s and takes it out of the build, so the "
                                        "edit was not fuzzed. Make these two changes apart.",
                                        (char *)run->comparison.uncompiled->pdata[i]));
}

/* `cause` is what ended the work early, if anything did. */
static bool conclude(Run *run, const GError *cause, bool *failed, GError **error)
{
    FmWorkspace *workspace = run->workspace;
    g_autofree char *change = fm_store_change(workspace->store);
    bool has_looked = !cause && !fm_stop_requested() && !run->options->no_fuzz &&
                      fm_fuzzing_executions(run->session) > 0;
    if (has_looked && !change && !fm_tracker_close_unseen(run->session->tracker, error))
        return false;
    fm_conclude_count_corpus(workspace->store, false);
    g_autoptr(GPtrArray) findings = fm_store_findings(workspace->store, NULL);
    if (findings)
        fm_unmatched_warn_of_dismissals(run->options, workspace->store, findings);
    g_autoptr(FmReport) report = fm_session_report(run->session, error);
    if (!report)
        return false;
    add_shortfall(run, cause, &report->run);
    fm_gate_decide(report);
    *failed = report->run.failed;
    fm_record_add_all(&fm_expense_type, report->stages, run->stages);
    fm_finish_add_recipes(report, workspace->build);
    if (run->agent)
        add_usage(run, report);
    bool saved = fm_finish_save(report, workspace->store, run->options,
                                fm_build_project(workspace->build)->root, error);
    fm_finish_print(report, run->options, workspace->source);
    return saved && (*failed || !report->run.incomplete ||
                     fm_fail(error, FM_ERROR_FAILED, "%s", report->run.reason));
}

static bool run_in_workspace(Run *run, bool *failed, GError **error)
{
    fm_workspace_choose_scope(run->workspace, run->options);
    fm_conclude_count_corpus(run->workspace->store, true);
    if (!build(run, error))
        return false;
    run->end = fm_deadline_in(run->options->time);
    g_autoptr(FmSession) session =
        fm_session_open(run->workspace, run->options, with_grace(run), error);
    if (!session)
        return false;
    run->session = session;
    fm_tooling_connect(&run->toolbox, session);
    end_stage(run, "seeds and API");
    G_GNUC_UNUSED g_autoptr(FmDashboard) dashboard = start_dashboard(run);
    g_autoptr(GError) cause = NULL;
    bool worked = work(run, &cause);
    if (run->agent) {
        fm_agent_finish(run->agent);
        end_stage(run, "model");
    }
    if (worked || run->keep_state || fm_stop_requested()) {
        run->keep_state = true;
        return conclude(run, cause, failed, error);
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* For a run that ends with `*error` and no result. */
static bool abort_run(FmWorkspace *workspace, const FmOptions *options, GError **error)
{
    if (fm_stop_requested()) {
        g_clear_error(error);
        fm_fail(error, FM_ERROR_FAILED, "the run was stopped by a signal before it had fuzzed");
    }
    if (!g_error_matches(*error, FM_ERROR, FM_ERROR_USAGE))
        fm_conclude_aborted(workspace, options, *error);
    if (workspace)
        fm_workspace_revert(workspace);
    return false;
}

bool fm_pipeline_run(FmOptions *options, bool *failed, GError **error)
{
    g_autoptr(FmWorkspace) workspace = fm_workspace_open(options, error);
    if (!workspace || !fm_session_check_options(options, error) ||
        !fm_workspace_open_store(workspace, options, FM_STORE_WRITE, error))
        return abort_run(workspace, options, error);

    g_autoptr(GPtrArray) stages = fm_expense_list_new();
    g_autoptr(GPtrArray) refusals = fm_progress_list_new();
    g_autoptr(GPtrArray) settled = fm_strings_new();
    Run run = {.options = options,
               .workspace = workspace,
               .stages = stages,
               .stage_start = workspace->opened,
               .refusals = refusals,
               .comparison = {.unbuilt = fm_strings_new(), .settled = settled}};
    if (workspace->lacks_base) {
        run.comparison.base_problem = g_strdup_printf(
            "The base, %.12s, is not in this checkout. Fetch it first; in a workflow, "
            "check out with git and grant `contents: read`.",
            workspace->base);
        fm_log_warn("%s", run.comparison.base_problem);
    }
    run.toolbox = (FmToolbox){.work = workspace->build_options.work,
                              .store = workspace->store,
                              .set_recipe = set_recipe,
                              .data = &run};
    bool done = fm_tooling_open_agent(options, &run.toolbox, &run.agent, error) &&
                run_in_workspace(&run, failed, error);
    write_transcript(&run);
    fm_agent_free(run.agent);
    g_ptr_array_unref(run.comparison.unbuilt);
    g_clear_pointer(&run.comparison.uncompiled, g_ptr_array_unref);
    g_free(run.comparison.base_problem);
    return done || (!run.keep_state && abort_run(workspace, options, error));
}
