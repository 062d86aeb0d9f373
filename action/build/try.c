#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/scan.h"
#include "build/lacks.h"
#include "build/library.h"
#include "build/project/clusterfuzz.h"
#include "build/project/diagnose.h"
#include "build/project/roles.h"
#include "build/try.h"
#include "record/paths.h"

#define INSTALL_SECONDS 60
#define LARGEST_TRACE (128 * FM_MIB)

static FmTryResult run_command(const FmTry *try, const FmCommand *command, GError **error)
{
    g_autoptr(FmOutcome) outcome = fm_command_run(command, try->deadline, error);
    if (!outcome)
        return FM_TRY_ERROR;
    /* A NUL in the output must not cut the log short. */
    g_autofree char *output = g_utf8_make_valid(outcome->out->str, (gssize)outcome->out->len);
    g_string_append(try->log, output);
    if (outcome->end == FM_END_OUT_OF_MEMORY)
        g_string_append(try->log, "error: the build ran out of memory\n");
    if (outcome->end != FM_END_TIMED_OUT)
        return fm_outcome_ok(outcome) ? FM_TRY_BUILT : FM_TRY_FAILED;
    fm_fail(error, FM_ERROR_TIMEOUT, "the build did not finish in time");
    return FM_TRY_ERROR;
}

static FmCommand *step_command(const FmTry *try, FmBuildStep step)
{
    return fm_systems_step(try->attempt, try->build->layout, &try->build->options, step);
}

static FmTryResult configure(const FmTry *try, GError **error)
{
    g_autoptr(FmCommand) command = step_command(try, FM_BUILD_STEP_CONFIGURE);
    return run_command(try, command, error);
}

/* Installing shows which headers are public. Only a sandbox makes it safe to try. */
static void install(const FmTry *try)
{
    if (!fm_sandbox_is_confined(try->build->outer))
        return;
    g_autoptr(FmCommand) command = step_command(try, FM_BUILD_STEP_INSTALL);
    FmDeadline deadline = fm_deadline_in(INSTALL_SECONDS);
    fm_outcome_free(fm_command_run(command, MIN(try->deadline, deadline), NULL));
}

static void note_installed(FmProject *project, const FmLayout *layout)
{
    g_autofree char *stage = g_build_filename(layout->tree.host, FM_STAGE_FOLDER, NULL);
    g_autoptr(GPtrArray) files = fm_folder_list(stage, true);
    bool is_for_callers = false;
    FM_EACH(const char, file, files) {
        is_for_callers |= fm_path_is_header(file) || fm_scan_has("\\.(a|so[.\\d]*)$", file);
        if (strstr(file, "bin/") || strstr(file, "games/") || strstr(file, "libexec/"))
            g_ptr_array_add(project->installed_programs, g_path_get_basename(file));
    }
    project->is_tool = !is_for_callers && project->installed_programs->len > 0;
}

/* A broken manual, test or side library does not lose us the library that did build. */
static FmTryResult judge(const FmTry *try, const FmTrace *trace, FmTryResult step)
{
    FmRoleTally tally = fm_roles_tally(trace);
    if (try->attempt->system->is_scripted)
        return step != FM_TRY_BUILT           ? step
               : trace->compilations->len > 0 ? FM_TRY_BUILT
                                              : FM_TRY_EMPTY;
    if (tally.wanted == 0)
        return step == FM_TRY_BUILT || tally.deferred > 0 ? FM_TRY_EMPTY : FM_TRY_FAILED;
    if (step == FM_TRY_BUILT)
        return FM_TRY_BUILT;
    if (tally.stranded > 0 && tally.stranded >= tally.in_library &&
        (tally.failed > 0 || tally.in_library == 0))
        return FM_TRY_FAILED;
    if (tally.failed > 0) {
        g_autofree char *cause = fm_diagnose_error(try->log->str);
        try->build->plan->is_partial |= tally.failed_in_library > 0;
        g_ptr_array_add(try->build->plan->warnings,
                        g_strdup_printf("Part of the project is left out: %s %s",
                                        try->attempt->system->name, cause));
    }
    return FM_TRY_BUILT;
}

/* Code that ships a harness expects the macro that other fuzzing services define. */
static void define_fuzzing_mode(const FmTry *try, FmTrace *trace)
{
    bool ships_harness = false;
    FM_EACH(const FmEntry, entry, try->build->plan->entries) {
        if (ships_harness || !fm_path_is_source(entry->path) ||
            fm_path_role(entry->path) != FM_ROLE_HARNESS)
            continue;
        g_autofree char *file = fm_layout_name(try->build->layout, entry->path);
        ships_harness = !fm_path_is_vendored(entry->path) &&
                        fm_roles_may_be_harness(try->build->plan, try->build->layout, file);
    }
    FM_EACH(FmCompilation, compilation, trace->compilations)
        if (ships_harness)
            fm_strings_add_once(compilation->unit->flags, "-D" FM_FUZZING_MACRO);
}

static FmTryResult learn(const FmTry *try, FmTrace *trace, GError **error)
{
    FmBuild *build = try->build;
    define_fuzzing_mode(try, trace);
    g_autoptr(FmObjects) objects =
        fm_objects_new(build->layout, &build->options, build->toolchain, NULL, error);
    g_autoptr(GError) failure = NULL;
    if (!objects)
        return FM_TRY_ERROR;
    if (fm_library_learn(build->plan, trace, build->layout, objects, try->log, try->deadline,
                         &failure))
        return FM_TRY_BUILT;
    if (failure->code == FM_ERROR_BUILD)
        return FM_TRY_FAILED;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FM_TRY_ERROR;
}

static FmTryResult build_bare(const FmTry *try, GError **error)
{
    FmBuild *build = try->build;
    g_autoptr(FmTrace) trace = fm_trace_parse("");
    if (!fm_roles_add_bare(trace, build->plan, build->layout, error))
        return FM_TRY_ERROR;
    fm_roles_assign(trace, build->plan, build->layout);
    return learn(try, trace, error);
}

static FmTryResult build_configured(const FmTry *try, GError **error)
{
    FmBuild *build = try->build;
    bool is_fuzzing_script = try->attempt->system == &fm_system_fuzzing_script;
    g_autoptr(FmCommand) command =
        is_fuzzing_script ? fm_clusterfuzz_command(try->attempt, build->plan, build->layout,
                                                   &build->options, error)
                          : step_command(try, FM_BUILD_STEP_BUILD);
    FmTryResult result = command ? run_command(try, command, error) : FM_TRY_ERROR;
    if (result == FM_TRY_ERROR)
        return result;
    g_autofree char *calls =
        fm_file_read_text_beneath(build->layout->tree.host, FM_TRACE_FILE, LARGEST_TRACE, NULL);
    g_autoptr(FmTrace) trace = fm_trace_parse(calls ?: "");
    if (is_fuzzing_script)
        fm_clusterfuzz_rename(trace, command, build->layout);
    bool has_library = fm_roles_assign(trace, build->plan, build->layout);
    result = judge(try, trace, result);
    if (result == FM_TRY_BUILT && !try->attempt->system->is_scripted)
        install(try);
    result = result == FM_TRY_BUILT ? learn(try, trace, error) : result;
    if (result == FM_TRY_BUILT) {
        build->plan->project->has_library = has_library;
        note_installed(build->plan->project, build->layout);
    }
    return result;
}

static void reset_plan(const FmTry *try)
{
    FmPlan *plan = try->build->plan;
    FmPlan *fresh = fm_plan_new();
    fresh->stamp = g_strdup(plan->stamp);
    g_ptr_array_extend_and_steal(fresh->entries, g_steal_pointer(&plan->entries));
    plan->entries = fm_entry_list_new();
    fresh->folder = g_strdup(try->attempt->folder);
    fresh->command = g_strdup(try->attempt->command);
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
                          error) &&
           fm_lacks_fill_submodules(build, error);
}

FmTryResult fm_try_run(const FmTry *try, bool configured, GError **error)
{
    fm_log_debug("building with %s in ./%s", try->attempt->system->name, try->attempt->folder);
    reset_plan(try);
    if (!configured && !reset_folders(try->build, error))
        return FM_TRY_ERROR;
    if (!try->attempt->system->script)
        return build_bare(try, error);
    FmTryResult result =
        configured || try->attempt->system->is_scripted ? FM_TRY_BUILT : configure(try, error);
    return result == FM_TRY_BUILT ? build_configured(try, error) : result;
}
