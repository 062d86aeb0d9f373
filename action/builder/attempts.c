/* Tries a project's build systems in turn, until one gives us its library. */
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "builder/clusterfuzz.h"
#include "builder/diagnose.h"
#include "builder/internal.h"
#include "builder/library.h"
#include "builder/paths.h"
#include "builder/roles.h"
#include "builder/scan.h"

#define INSTALL_SECONDS 60
#define LARGEST_TRACE (128 * FM_MIB)

typedef enum {
    RESULT_BUILT,
    RESULT_EMPTY,  /* it worked, and compiled nothing of the product */
    RESULT_FAILED, /* the log says why */
    RESULT_ERROR,  /* not the project's fault, and no other system would do better */
} Result;

typedef struct {
    FmBuild *build;
    const FmAttempt *attempt;
    GString *log; /* of this attempt */
    FmDeadline deadline;
} Try;

static Result run_command(const Try *try, const FmCommand *command, GError **error)
{
    g_autoptr(FmOutcome) outcome = fm_command_run(command, try->deadline, error);
    if (!outcome)
        return RESULT_ERROR;
    /* A NUL in the output must not cut the log short. */
    g_autofree char *output = g_utf8_make_valid(outcome->out->str, (gssize)outcome->out->len);
    g_string_append(try->log, output);
    if (outcome->end == FM_END_OUT_OF_MEMORY)
        g_string_append(try->log, "error: the build ran out of memory\n");
    if (outcome->end != FM_END_TIMED_OUT)
        return fm_outcome_ok(outcome) ? RESULT_BUILT : RESULT_FAILED;
    fm_fail(error, FM_ERROR_TIMEOUT, "the build did not finish in time");
    return RESULT_ERROR;
}

static FmCommand *step_command(const Try *try, FmStep step)
{
    return fm_systems_step(try->attempt, try->build->layout, &try->build->options, step);
}

static Result configure(const Try *try, GError **error)
{
    g_autoptr(FmCommand) command = step_command(try, FM_STEP_CONFIGURE);
    return run_command(try, command, error);
}

/* Installing shows which headers are public. Only a sandbox makes it safe to try. */
static void install(const Try *try)
{
    if (!fm_sandbox_is_confined(try->build->outer))
        return;
    g_autoptr(FmCommand) command = step_command(try, FM_STEP_INSTALL);
    FmDeadline deadline = fm_deadline_in(INSTALL_SECONDS);
    fm_outcome_free(fm_command_run(command, MIN(try->deadline, deadline), NULL));
}

/* A broken manual, test or side library does not lose us the library that did build. */
static Result judge(const Try *try, const FmTrace *trace, Result step)
{
    FmTally tally = fm_roles_tally(trace);
    if (try->attempt->system->is_scripted)
        return step != RESULT_BUILT           ? step
               : trace->compilations->len > 0 ? RESULT_BUILT
                                              : RESULT_EMPTY;
    if (tally.wanted == 0)
        return step == RESULT_BUILT || tally.deferred > 0 ? RESULT_EMPTY : RESULT_FAILED;
    if (step == RESULT_BUILT)
        return RESULT_BUILT;
    if (tally.stranded > 0 && tally.stranded >= tally.in_library &&
        (tally.failed > 0 || tally.in_library == 0))
        return RESULT_FAILED;
    if (tally.failed > 0) {
        g_autofree char *cause = fm_diagnose_log(try->log->str);
        g_ptr_array_add(try->build->plan->warnings,
                        g_strdup_printf("Part of the project is left out: %s %s",
                                        try->attempt->system->name, cause));
    }
    return RESULT_BUILT;
}

/* Code that ships a harness expects the macro that other fuzzing services define. */
static void define_fuzzing_mode(const Try *try, FmTrace *trace)
{
    bool ships_harness = false;
    FM_EACH(const FmEntry, entry, try->build->plan->entries) {
        if (ships_harness || !fm_path_is_source(entry->path) ||
            fm_path_role(entry->path) != FM_ROLE_HARNESS)
            continue;
        g_autofree char *file = fm_layout_name(try->build->layout, entry->path);
        ships_harness =
            !fm_path_is_vendored(entry->path) && fm_roles_is_harness(try->build->layout, file);
    }
    FM_EACH(FmCompilation, compilation, trace->compilations)
        if (ships_harness)
            fm_strings_add_once(compilation->unit->flags, "-D" FM_FUZZING_MACRO);
}

static Result learn(const Try *try, FmTrace *trace, GError **error)
{
    FmBuild *build = try->build;
    define_fuzzing_mode(try, trace);
    g_autoptr(FmObjects) objects =
        fm_objects_new(build->layout, &build->options, build->toolchain, NULL, error);
    g_autoptr(GError) failure = NULL;
    if (!objects)
        return RESULT_ERROR;
    if (fm_library_learn(build->plan, trace, build->layout, objects, try->log, try->deadline,
                         &failure))
        return RESULT_BUILT;
    if (failure->code == FM_ERROR_BUILD)
        return RESULT_FAILED;
    g_propagate_error(error, g_steal_pointer(&failure));
    return RESULT_ERROR;
}

static Result build_bare(const Try *try, GError **error)
{
    FmBuild *build = try->build;
    g_autoptr(FmTrace) trace = fm_trace_parse("");
    if (!fm_roles_add_bare(trace, build->plan, build->layout, error))
        return RESULT_ERROR;
    fm_roles_assign(trace, build->plan, build->layout);
    return learn(try, trace, error);
}

static Result build_configured(const Try *try, GError **error)
{
    FmBuild *build = try->build;
    bool is_fuzzing_script = try->attempt->system == &fm_system_fuzzing_script;
    g_autoptr(FmCommand) command =
        is_fuzzing_script ? fm_clusterfuzz_command(try->attempt, build->plan, build->layout,
                                                   &build->options, error)
                          : step_command(try, FM_STEP_BUILD);
    Result result = command ? run_command(try, command, error) : RESULT_ERROR;
    if (result == RESULT_ERROR)
        return result;
    g_autofree char *calls =
        fm_file_read_text_beneath(build->layout->tree.host, FM_TRACE_FILE, LARGEST_TRACE, NULL);
    g_autoptr(FmTrace) trace = fm_trace_parse(calls ?: "");
    if (is_fuzzing_script)
        fm_clusterfuzz_rename(trace, command, build->layout);
    bool has_library = fm_roles_assign(trace, build->plan, build->layout);
    result = judge(try, trace, result);
    if (result == RESULT_BUILT && !try->attempt->system->is_scripted)
        install(try);
    result = result == RESULT_BUILT ? learn(try, trace, error) : result;
    if (result == RESULT_BUILT)
        build->plan->project->has_library = has_library;
    return result;
}

static void reset_plan(const Try *try)
{
    FmPlan *plan = try->build->plan;
    FmPlan *fresh = fm_plan_new();
    fresh->stamp = g_strdup(plan->stamp);
    g_ptr_array_extend_and_steal(fresh->entries, g_steal_pointer(&plan->entries));
    plan->entries = fm_entry_list_new();
    fresh->folder = g_strdup(try->attempt->folder);
    fresh->project = fm_project_new();
    fresh->project->system = g_strdup(try->attempt->system->name);
    fm_plan_free(plan);
    try->build->plan = fresh;
}

static bool reset_folders(const FmBuild *build, GError **error)
{
    fm_folder_remove(build->layout->tree.host);
    return fm_folder_make(build->layout->tree.host, error) &&
           fm_copy_afresh(build->options.source, build->plan->entries, build->layout->source.host,
                          error);
}

static Result run_attempt(const Try *try, bool configured, GError **error)
{
    fm_log_debug("building with %s in ./%s", try->attempt->system->name, try->attempt->folder);
    reset_plan(try);
    if (!configured && !reset_folders(try->build, error))
        return RESULT_ERROR;
    if (!try->attempt->system->script)
        return build_bare(try, error);
    Result result =
        configured || try->attempt->system->is_scripted ? RESULT_BUILT : configure(try, error);
    return result == RESULT_BUILT ? build_configured(try, error) : result;
}

FmAttempt *fm_build_find_attempt(const FmPlan *plan, const GPtrArray *attempts)
{
    FM_EACH(FmAttempt, attempt, attempts)
        if (g_str_equal(attempt->system->name, plan->project->system) &&
            g_str_equal(attempt->folder, plan->folder))
            return attempt;
    return NULL;
}

static bool has_own_sources(const FmPlan *plan)
{
    FM_EACH(const FmEntry, entry, plan->entries)
        if (fm_path_is_source(entry->path) && fm_path_role(entry->path) == FM_ROLE_LIBRARY)
            return true;
    return false;
}

/* A checkout leaves submodules empty unless it is told otherwise. */
static char *describe_empty_submodule(const FmBuild *build)
{
    const char *source = build->options.source;
    g_autofree char *text = fm_file_read_text_beneath(source, ".gitmodules", FM_MIB, NULL);
    g_autoptr(GPtrArray) paths = fm_scan_all("^[ \\t]*path[ \\t]*=[ \\t]*(.*\\S)", text ?: "");
    FM_EACH(const char, path, paths) {
        bool has_files = false;
        FM_EACH(const FmEntry, entry, build->plan->entries)
            has_files |= entry->digest && fm_path_below(path, entry->path);
        if (!has_files)
            return g_strdup_printf(
                " The submodule %s is empty: run \"git submodule update --init "
                "--recursive\", or give the checkout step \"submodules: recursive\".",
                path);
    }
    return g_strdup("");
}

static char *describe_failure(const Try *try, Result result)
{
    if (result == RESULT_EMPTY)
        return g_strdup("--build-command compiled no C or C++. It must call $CC or $CXX, or a "
                        "compiler by its plain name.");
    g_autofree char *log = fm_layout_translate(try->build->layout, try->log->str, ".", "(build)");
    g_autofree char *cause = fm_diagnose_log(log);
    g_autoptr(GPtrArray) sentences = fm_strings_new();
    g_ptr_array_add(
        sentences,
        g_strdup_printf(
            "%s %s", try->attempt->system->script ? try->attempt->system->name : "clang", cause));
    if (try->attempt->system == &fm_system_fuzzing_script)
        fm_strings_add_all(sentences, try->build->plan->warnings);
    return fm_strings_join(sentences, " ");
}

/* Sets `*failure` to the words for the first system that failed, even where a later one worked. */
static Result run_attempts(FmBuild *build, const GPtrArray *attempts, GString *log, char **failure,
                           FmDeadline deadline, GError **error)
{
    Result result = RESULT_FAILED;
    bool own_build_failed = false;
    FM_EACH(const FmAttempt, attempt, attempts) {
        bool is_bare = attempt->system == &fm_system_bare;
        /* Compiling the sources blindly would hide what the maintainer needs to hear. */
        if (is_bare && own_build_failed && has_own_sources(build->plan))
            return RESULT_FAILED;
        g_autoptr(GString) own_log = g_string_new(NULL);
        Try try = {build, attempt, own_log, deadline};
        /* A build that got past the wrapper has still generated what the sources include. */
        result = run_attempt(&try, is_bare && result == RESULT_EMPTY, error);
        g_string_append_printf(log, "==== %s in ./%s\n%s\n", attempt->system->name, attempt->folder,
                               own_log->str);
        if (result == RESULT_BUILT || result == RESULT_ERROR)
            return result;
        if (!*failure && (result == RESULT_FAILED || build->options.command))
            *failure = describe_failure(&try, result);
        own_build_failed |= result == RESULT_FAILED && !attempt->is_guess;
    }
    return RESULT_FAILED;
}

bool fm_build_run_project(FmBuild *build, const FmPlan *earlier, FmDeadline deadline,
                          GError **error)
{
    g_autoptr(GPtrArray) attempts = fm_systems_choose(build->plan->entries, &build->options);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *failure = NULL;
    g_autoptr(GError) fault = NULL;
    const FmAttempt *known = earlier ? fm_build_find_attempt(earlier, attempts) : NULL;
    Result result = RESULT_FAILED;
    /* A script need not work twice in one folder, and a system that failed before may work now. */
    if (known && known == attempts->pdata[0] && !known->system->is_scripted)
        result = run_attempt(&(Try){build, known, log, deadline}, true, &fault);
    if (result != RESULT_BUILT && result != RESULT_ERROR)
        result = run_attempts(build, attempts, log, &failure, deadline, &fault);

    g_autofree char *log_file = g_build_filename(build->options.work, "build.log", NULL);
    if (!fm_file_write(log_file, log->str, (gssize)log->len, error))
        return false;
    if (fault && fault->code == FM_ERROR_TIMEOUT && !fm_stop_requested())
        return fm_fail(error, FM_ERROR_BUILD,
                       "the build did not finish in time. Raise --build-timeout, or build less "
                       "with --build-command. Full log: %s",
                       log_file);
    g_autofree char *submodule = failure ? describe_empty_submodule(build) : NULL;
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    else if (result != RESULT_BUILT)
        fm_fail(error, FM_ERROR_BUILD, "%s%s Full log: %s", failure, submodule, log_file);
    else if (failure)
        g_ptr_array_add(
            build->plan->warnings,
            g_strdup_printf("Built with %s, because %s", build->plan->project->system, failure));
    return result == RESULT_BUILT;
}
