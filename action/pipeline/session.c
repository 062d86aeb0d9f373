#include "pipeline/session.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/parallel.h"
#include "harness/program.h"
#include "oracle/gate.h"
#include "pipeline/changes.h"
#include "pipeline/unmatched.h"
#include "prog/trailer.h"
#include "sandbox/sequence.h"
#include "seeds/seeds.h"
#include "triage/kind.h"

#define MOST_PROGRAMS 4 /* that are given the input of a doubtful crash */

static bool read_dictionaries(FmDictionary *dictionary, const GPtrArray *paths, GError **error)
{
    FM_EACH(const char, path, paths) {
        g_autoptr(GBytes) text = fm_file_read(path, FM_LIMIT_DICTIONARY, error);
        if (!text || !fm_dictionary_parse(dictionary, g_bytes_get_data(text, NULL), path, error))
            return false;
    }
    return true;
}

static bool check_paths(const GPtrArray *paths, const char *option, GError **error)
{
    FM_EACH(const char, path, paths) {
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return fm_fail(error, FM_ERROR_USAGE, "%s: %s does not exist. Check the path.", option,
                           path);
    }
    return true;
}

bool fm_session_check_options(const FmOptions *options, GError **error)
{
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    return check_paths(options->harnesses, "harness", error) &&
           check_paths(options->seeds, "seeds", error) &&
           check_paths(options->crashes, "crashes", error) &&
           read_dictionaries(dictionary, options->dictionaries, error);
}

/* The user's own come first, since both lists are cut from the end. */
static bool gather_seeds(FmSession *session, FmDeadline deadline, GError **error)
{
    const FmProject *project = fm_build_project(session->workspace->build);
    session->seeds = fm_inputs_new();
    session->dictionary = fm_dictionary_new();
    FM_EACH(const char, path, session->options->seeds) {
        if (!fm_seeds_read(session->seeds, path, error))
            return false;
    }
    if (!read_dictionaries(session->dictionary, session->options->dictionaries, error))
        return false;
    fm_dictionary_add_lines(session->dictionary, project, session->changed);
    g_ptr_array_extend_and_steal(session->seeds, fm_seeds_harvest(project, deadline));
    const char *format = fm_seeds_recognise(session->seeds, project);
    if (format) {
        fm_dictionary_add_format(session->dictionary, format);
        fm_seeds_add_format(session->seeds, format);
    }
    session->samples = fm_inputs_new();
    fm_inputs_add_all(session->samples, session->seeds);
    fm_seeds_add_other_formats(session->seeds, format);
    fm_dictionary_add_source(session->dictionary, project);
    session->dictionary_text = fm_dictionary_print(session->dictionary);
    fm_log_debug("%u seeds, %u tokens, format %s", session->seeds->len,
                 fm_dictionary_size(session->dictionary), format ? format : "unknown");
    return true;
}

/* Those of .fuzzmend.yml, and those that maintainers made on GitHub. */
static GHashTable *gather_dismissals(FmStore *store, const FmOptions *options)
{
    GHashTable *dismissed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) keys = fm_store_note_keys(store, FM_NOTE_DISMISSED);
    FM_EACH(const char, key, keys)
        g_hash_table_insert(dismissed, g_strdup(key + strlen(FM_NOTE_DISMISSED)),
                            fm_store_note(store, key));
    GHashTableIter each;
    g_hash_table_iter_init(&each, options->dismissed);
    for (void *id, *reason; g_hash_table_iter_next(&each, &id, &reason);)
        g_hash_table_insert(dismissed, g_strdup(id), g_strdup(reason));
    return dismissed;
}

static void on_stray_crash(const FmHarness *harness, GBytes *input, void *data)
{
    FmSession *session = data;
    fm_tracker_submit_stray(session->tracker, harness, input, session->deadline);
}

static void open_generator(FmSession *session, FmDeadline deadline)
{
    const FmOptions *options = session->options;
    session->generate_options = (FmGenerateOptions){
        .entry_points = options->entry_points,
        .pinned = options->pin_entry_points,
        .exclude_entry_points = options->exclude_entry_points,
        .exclude_paths = options->exclude_paths,
        .changed = session->changed,
        .seeds = session->seeds,
        .dictionary = session->dictionary_text,
        .jobs = options->jobs,
        .drops_crashes = options->no_fuzz,
        .on_crash = on_stray_crash,
        .data = session,
    };
    g_autoptr(GError) error = NULL;
    session->generator = fm_generator_open(session->workspace->build, session->workspace->store,
                                           &session->generate_options, deadline, &error);
    if (!session->generator && fm_session_generates(session) && !fm_stop_requested())
        fm_log_warn("no harness can be written, since the API could not be read: %s",
                    error->message);
    session->functions =
        session->generator
            ? g_ptr_array_ref((GPtrArray *)fm_generator_functions(session->generator))
            : fm_function_list_new();
}

static void review(FmFinding *finding, FmDeadline deadline, void *data)
{
    FmSession *session = data;
    if (finding->harness.origin == FM_ORIGIN_PROGRAM) {
        fm_program_review(session->workspace->build, session->seeds, finding, deadline);
        return;
    }
    /* The same calls gave the result that it is compared with. */
    if (fm_kind_has(&finding->crash, "family", "equivalence")) {
        finding->evidence.calls = FM_CALLS_SOUND;
        return;
    }
    g_autoptr(FmHarness) replacement = NULL;
    if (session->generator) {
        fm_generator_review(session->generator, finding, &replacement, deadline);
    } else {
        finding->evidence.calls = FM_CALLS_GUESSED;
        fm_text_set(&finding->evidence.calls_reason,
                    "The API could not be read, so the harness's calls could not be tested.");
    }
    if (replacement)
        fm_campaign_add(session->campaign, replacement);

    /* If one of the project's programs crashes on the same input, no guess is needed. */
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, fm_trailer_write(finding->input, &(FmTrailer){0}));
    FM_EACH(const FmHarness, program, session->programs) {
        if (finding->evidence.calls == FM_CALLS_GUESSED && fm_sequence_length(finding->input) == 0)
            fm_tracker_submit(session->tracker, program, inputs, session->deadline);
    }
}

static void on_failures(const FmHarness *harness, const GPtrArray *inputs, void *data)
{
    FmSession *session = data;
    fm_tracker_submit(session->tracker, harness, inputs, session->deadline);
}

static void on_round(const FmRound *round G_GNUC_UNUSED, void *data)
{
    g_atomic_int_inc(&((FmSession *)data)->rounds);
}

static void wire(FmSession *session)
{
    const FmOptions *options = session->options;
    FmWorkspace *workspace = session->workspace;
    session->tracker_options = (FmTrackerOptions){
        .commit = workspace->commit,
        .dismissed = session->dismissed,
        .review = review,
        .data = session,
        .jobs = options->jobs,
    };
    session->campaign_options = (FmCampaignOptions){
        .seeds = session->seeds,
        .dictionary = session->dictionary,
        .functions = session->functions,
        .changed = session->changed,
        .exclude_paths = options->exclude_paths,
        .mutators = options->mutators,
        .afl = fm_strings_contain(options->engines, "afl"),
        .libfuzzer = fm_strings_contain(options->engines, "libfuzzer"),
        .tracks_uninitialised = fm_strings_contain(options->sanitizers, "memory"),
        .jobs = options->jobs,
        .shard = options->shard_index,
        .shards = options->shard_count,
        .plateau = options->plateau,
        .stop_on_plateau = options->stop_on_plateau,
        .on_failures = on_failures,
        .on_stray = on_stray_crash,
        .on_round = on_round,
        .data = session,
    };
    session->patcher_options = (FmPatcherOptions){
        .work = g_build_filename(workspace->scratch, "patch", NULL),
        .test_command = options->test_command,
        .samples = session->samples,
        .dictionary = session->dictionary_text,
        .jobs = options->jobs,
    };
    session->tracker =
        fm_tracker_new(workspace->build, workspace->store, &session->tracker_options);
    session->campaign =
        fm_campaign_new(workspace->build, workspace->store, &session->campaign_options);
    session->patcher =
        fm_patcher_new(workspace->build, workspace->store, &session->patcher_options);
}

FmSession *fm_session_open(FmWorkspace *workspace, const FmOptions *options, FmDeadline deadline,
                           GError **error)
{
    g_autoptr(FmSession) session = g_new(FmSession, 1);
    *session = (FmSession){
        .workspace = workspace,
        .options = options,
        .deadline = deadline,
        .started = fm_text_now(),
        .changed = fm_changes_list(workspace->repo, workspace->lacks_base ? NULL : workspace->base),
        .programs = fm_harness_list_new(),
        .dismissed = gather_dismissals(workspace->store, options),
    };
    if (!gather_seeds(session, fm_deadline_share(deadline, 0.15), error))
        return NULL;
    open_generator(session, fm_deadline_share(deadline, fm_session_generates(session) ? 0.6 : 0.2));
    g_autoptr(GPtrArray) entry_points =
        session->generator ? fm_generator_entry_points(session->generator) : NULL;
    fm_unmatched_warn_of_globs(options, fm_build_project(workspace->build), entry_points);
    wire(session);
    return g_steal_pointer(&session);
}

void fm_session_free(FmSession *session)
{
    if (!session)
        return;
    /* The tracker's thread calls on the campaign and the generator, so it ends first. */
    g_clear_pointer(&session->tracker, fm_tracker_free);
    g_clear_pointer(&session->campaign, fm_campaign_free);
    g_clear_pointer(&session->patcher, fm_patcher_free);
    g_clear_pointer(&session->functions, g_ptr_array_unref);
    g_clear_pointer(&session->generator, fm_generator_free);
    g_ptr_array_unref(session->seeds);
    g_clear_pointer(&session->samples, g_ptr_array_unref);
    g_ptr_array_unref(session->changed);
    g_ptr_array_unref(session->programs);
    g_hash_table_unref(session->dismissed);
    fm_dictionary_free(session->dictionary);
    g_free((char *)session->patcher_options.work);
    g_free(session->dictionary_text);
    g_free(session->started);
    g_free(session);
}

bool fm_session_generates(const FmSession *session)
{
    return session->options->harnesses->len == 0 &&
           !g_str_equal(session->options->generate, "never");
}

static bool add_project_harnesses(const FmSession *session, GPtrArray *harnesses, GError **error)
{
    const FmOptions *options = session->options;
    FM_EACH(const char, file, options->harnesses) {
        FmHarness *harness = fm_build_read_harness(session->workspace->build, file, error);
        if (!harness)
            return false;
        g_ptr_array_add(harnesses, harness);
    }
    if (options->harnesses->len > 0 || g_str_equal(options->generate, "only"))
        return true;
    g_autoptr(GPtrArray) found =
        fm_build_find_harnesses(session->workspace->build, session->deadline);
    FM_EACH(const FmHarness, harness, found) {
        if (!harness->path || !fm_path_matches(harness->path, options->exclude_paths))
            g_ptr_array_add(harnesses, fm_harness_copy(harness));
    }
    return true;
}

void fm_session_add_harness(FmSession *session, const FmHarness *harness)
{
    g_autoptr(GPtrArray) none = fm_inputs_new();
    fm_campaign_add(session->campaign, harness);
    if (!session->options->no_fuzz)
        on_failures(harness, none, session);
}

typedef struct {
    const FmSession *session;
    FmDeadline deadline;
    int left; /* atomic */
} ProgramTrials;

static void try_program(void *item, void *data)
{
    ProgramTrials *trials = data;
    const FmWorkspace *workspace = trials->session->workspace;
    double share = (double)trials->session->options->jobs / g_atomic_int_add(&trials->left, -1);
    fm_program_try(workspace->build, workspace->store, item, trials->session->seeds,
                   fm_deadline_share(trials->deadline, MIN(share, 1)));
}

static void try_programs(const FmSession *session, const GPtrArray *harnesses, FmDeadline deadline)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    FM_EACH(FmHarness, harness, harnesses) {
        if (harness->origin != FM_ORIGIN_PROGRAM)
            continue;
        fm_program_restore_lines(session->workspace->build, session->workspace->store, harness);
        if (!session->options->no_fuzz)
            g_ptr_array_add(programs, harness);
    }
    fm_parallel_each(programs, session->options->jobs, try_program,
                     &(ProgramTrials){session, deadline, (int)programs->len});
}

static void add_examples(const FmSession *session, GPtrArray *harnesses, bool is_last_resort,
                         FmDeadline deadline)
{
    g_autoptr(GPtrArray) examples =
        fm_generator_examples(session->generator, is_last_resort, deadline);
    FM_EACH(const FmHarness, example, examples)
        if (!fm_path_matches(example->path, session->options->exclude_paths))
            g_ptr_array_add(harnesses, fm_harness_copy(example));
}

static int programs_last(const void *left, const void *right)
{
    return (*(FmHarness *const *)left)->isolated - (*(FmHarness *const *)right)->isolated;
}

GPtrArray *fm_session_add_harnesses(FmSession *session, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) harnesses = fm_harness_list_new();
    if (!add_project_harnesses(session, harnesses, error))
        return NULL;
    FM_EACH(const FmHarness, harness, harnesses) {
        if (harness->origin == FM_ORIGIN_PROGRAM && session->programs->len < MOST_PROGRAMS)
            g_ptr_array_add(session->programs, fm_harness_copy(harness));
    }
    const FmProject *project = fm_build_project(session->workspace->build);
    bool has_library = project->has_library && !project->is_tool && fm_session_generates(session);
    session->generate_options.has_programs = session->programs->len > 0;
    bool has_examples = has_library && session->generator &&
                        g_str_equal(session->options->generate, "auto") &&
                        session->options->entry_points->len == 0;
    if (has_examples)
        add_examples(session, harnesses, false, fm_deadline_share(deadline, 0.3));
    try_programs(session, harnesses, fm_deadline_share(deadline, has_library ? 0.35 : 0.7));
    if (session->generator && fm_session_generates(session)) {
        g_autoptr(GError) cause = NULL;
        GPtrArray *written = fm_generator_choose(session->generator, deadline, &cause);
        if (written)
            g_ptr_array_extend_and_steal(harnesses, written);
        else if (!fm_stop_requested())
            fm_log_warn("no harness could be written: %s", cause->message);
    }
    if (has_examples && harnesses->len == 0) {
        add_examples(session, harnesses, true, session->deadline);
        try_programs(session, harnesses, deadline);
    }
    /* Of a library's many tools, each reaches less than a harness that is made for the library. */
    if (has_library)
        g_ptr_array_sort(harnesses, programs_last);
    FM_EACH(const FmHarness, harness, harnesses)
        fm_session_add_harness(session, harness);
    return g_steal_pointer(&harnesses);
}

void fm_session_describe_run(const FmWorkspace *workspace, const FmOptions *options, FmRun *run)
{
    run->started = fm_text_now();
    run->shard = g_strdup(options->shard);
    run->fail_on = g_strdup(options->fail_on);
    fm_strings_add_all(run->fail_verdicts, options->fail_verdicts);
    run->fails_on_limits = !fm_options_given(options, "fail-verdicts");
    run->is_narrowed = options->harnesses->len + options->entry_points->len > 0;
    g_ptr_array_extend_and_steal(run->warnings, fm_log_warnings());
    if (!workspace)
        return;
    g_autofree char *change = workspace->store ? fm_store_change(workspace->store) : NULL;
    run->number = workspace->store ? fm_store_run_number(workspace->store) : 0;
    run->project = g_strdup(workspace->name);
    run->commit = g_strdup(workspace->commit);
    run->base = g_strdup(workspace->base);
    run->build_system =
        workspace->build ? g_strdup(fm_build_project(workspace->build)->system) : NULL;
    run->default_branch = change == NULL;
    run->build_seconds = workspace->build_seconds;
    run->total_seconds = fm_seconds_since(workspace->opened);
}

FmReport *fm_session_report(FmSession *session, GError **error)
{
    g_autoptr(FmReport) report = fm_report_new();
    fm_session_describe_run(session->workspace, session->options, &report->run);
    fm_text_set(&report->run.started, session->started);
    if (!fm_store_fill_report(session->workspace->store, report, error))
        return NULL;
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(session->campaign);
    fm_record_assign(&fm_coverage_type, &report->coverage, coverage);
    report->run.coverage = coverage->totals;
    g_ptr_array_extend_and_steal(report->harnesses, fm_campaign_progress(session->campaign));
    FM_EACH(const FmProgress, progress, report->harnesses)
        report->run.executions += progress->executions;
    g_ptr_array_extend_and_steal(report->gaps, fm_campaign_gaps(session->campaign));
    g_ptr_array_extend_and_steal(report->core_time, fm_campaign_core_time(session->campaign));
    if (session->generator)
        g_ptr_array_extend_and_steal(report->entry_points,
                                     fm_generator_entry_points(session->generator));
    fm_record_add_all(&fm_function_type, report->functions, session->functions);
    fm_record_add_all(&fm_lines_type, report->changed, session->changed);
    fm_changes_find_unreached(report);
    fm_gate_decide(report);
    return g_steal_pointer(&report);
}
