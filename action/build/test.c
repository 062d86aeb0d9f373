/* Runs a project's own tests, in a second copy, so that they change nothing that we compile. */
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/scan.h"
#include "build/internal.h"
#include "build/project/invocation.h"
#include "record/paths.h"

#define READY_FILE "test/ready"
#define LONGEST_LOG 65536

static const char *const failure_lines[] = {
    "^\\s+\\d+ - (.+) \\([\\w :]+\\)$",                      /* CTest */
    "^(?:FAIL|ERROR|XPASS): (\\S+)",                         /* Automake */
    "^\\s*\\d+/\\d+ (.+?)\\s+(?:FAIL|ERROR|TIMEOUT)\\s+\\d", /* Meson */
    "^\\[  FAILED  \\] ([\\w/]+\\.[\\w/]+)",                 /* GoogleTest */
};

static const char build_errors[] =
    ":\\d+:\\d+: (fatal )?error: |linker command failed|No rule to make target";

void fm_test_result_free(FmTestResult *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->failures);
    g_free(result->log);
    g_free(result);
}

static FmLayout *test_layout(const FmBuild *build, GError **error)
{
    g_autofree char *source = g_build_filename(build->options.work, "test", "src", NULL);
    g_autofree char *tree = g_build_filename(build->options.work, "test", "tree", NULL);
    return fm_layout_new(build->outer, source, tree, error);
}

/* Whether the tests' copy was built from these very sources. */
static bool is_ready(const FmBuild *build)
{
    g_autofree char *digest =
        fm_file_read_text_beneath(build->options.work, READY_FILE, FM_KIB, NULL);
    return g_strcmp0(digest, build->plan->project->digest) == 0;
}

static bool refresh(const FmBuild *build, const FmLayout *layout, const char *path, GError **error)
{
    g_autoptr(GBytes) content =
        fm_file_read_beneath(build->layout->source.host, path, FM_LIMIT_SOURCE_FILE, error);
    return content &&
           fm_file_write_beneath(layout->source.host, path, g_bytes_get_data(content, NULL) ?: "",
                                 (gssize)g_bytes_get_size(content), error);
}

/* Many Makefiles do not know who includes what, so we renew all that might. */
static bool apply_changes(const FmBuild *build, const FmLayout *layout, GError **error)
{
    FM_EACH(const char, path, build->changed) {
        if (!refresh(build, layout, path, error))
            return false;
        g_autofree char *name = g_path_get_basename(path);
        FM_EACH(const FmUnit, unit, build->plan->project->units) {
            g_autofree char *code = fm_layout_read_code(build->layout, unit->file);
            if (unit->path && (!fm_path_is_source(path) || strstr(code, name)))
                refresh(build, layout, unit->path, NULL);
        }
    }
    return true;
}

static bool copy_built(const FmBuild *build, const FmLayout *layout, GError **error)
{
    if (!build->parent && is_ready(build))
        return true;
    g_autoptr(FmLayout) tested =
        build->parent && is_ready(build->parent) ? test_layout(build->parent, NULL) : NULL;
    const FmLayout *from = tested ?: build->layout;
    return fm_copy_verbatim(from->source.host, layout->source.host, error) &&
           fm_copy_verbatim(from->tree.host, layout->tree.host, error) &&
           apply_changes(build, layout, error);
}

static bool copy_unbuilt(const FmBuild *build, const FmLayout *layout, GError **error)
{
    fm_folder_remove(layout->tree.host);
    return fm_folder_make(layout->tree.host, error) &&
           fm_copy_afresh(build->options.source, build->plan->entries, layout->source.host,
                          error) &&
           apply_changes(build, layout, error);
}

/* A step that fails is no error: the tests may run without what it did not make. */
static bool run_step(const FmBuild *build, const FmAttempt *attempt, const FmLayout *layout,
                     FmBuildStep step, FmDeadline deadline, GError **error)
{
    if (!attempt->system->script)
        return true;
    g_autoptr(FmCommand) command = fm_systems_step(attempt, layout, &build->options, step);
    fm_sandbox_setenv(command->sandbox, FM_DEFER_VARIABLE, "");
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    return outcome != NULL;
}

static bool build_tests(const FmBuild *build, const FmAttempt *attempt, bool configured,
                        const FmLayout *layout, FmDeadline deadline, GError **error)
{
    bool copied =
        configured ? copy_built(build, layout, error)
                   : copy_unbuilt(build, layout, error) &&
                         run_step(build, attempt, layout, FM_BUILD_STEP_CONFIGURE, deadline, error);
    const char *digest = configured ? build->plan->project->digest : "";
    return copied && fm_file_write_beneath(build->options.work, READY_FILE, digest, -1, error) &&
           run_step(build, attempt, layout, FM_BUILD_STEP_BUILD, deadline, error);
}

static void read_outcome(FmTestResult *result, const FmOutcome *outcome, bool own_command)
{
    const char *log = outcome->out->str;
    result->passed = fm_outcome_ok(outcome);
    for (size_t row = 0; !result->passed && row < G_N_ELEMENTS(failure_lines); row++) {
        g_autoptr(GPtrArray) names = fm_scan_all(failure_lines[row], log);
        FM_EACH(const char, name, names)
            fm_strings_add_once(result->failures, name);
    }
    bool no_tests =
        !own_command && outcome->end == FM_END_EXITED && outcome->status == FM_STATUS_NO_TESTS;
    bool unbuilt = !result->passed && result->failures->len == 0 && fm_scan_has(build_errors, log);
    result->ran = outcome->end != FM_END_TIMED_OUT && !no_tests && !unbuilt;
    g_free(result->log);
    result->log =
        g_utf8_make_valid(log + outcome->out->len - MIN(outcome->out->len, LONGEST_LOG), -1);
}

/* A fuzzing script builds no tests, but the project's ordinary system may. */
static const FmAttempt *choose_attempt(const GPtrArray *attempts, const FmAttempt *used)
{
    if (used && used->system != &fm_system_fuzzing_script)
        return used;
    FM_EACH(const FmAttempt, attempt, attempts)
        if (attempt->system != &fm_system_fuzzing_script)
            return attempt;
    return NULL;
}

FmTestResult *fm_build_test(FmBuild *build, const char *command, FmDeadline deadline,
                            GError **error)
{
    FM_LOCK(&(build->parent ?: build)->testing);
    g_autoptr(FmTestResult) result = g_new(FmTestResult, 1);
    *result = (FmTestResult){.failures = fm_strings_new(), .log = g_strdup("")};
    g_autoptr(GPtrArray) attempts = fm_systems_choose(build->plan->entries, &build->options);
    const FmAttempt *used = fm_build_find_attempt(build->plan, attempts);
    const FmAttempt *attempt =
        choose_attempt(attempts, used) ?: &(FmAttempt){&fm_system_bare, (char *)""};
    if (!command && (!attempt->system->script || attempt->system->is_scripted))
        return g_steal_pointer(&result);

    /* A configured folder can move only because the sandbox gives it the same name again. */
    bool configured =
        attempt == used && !attempt->system->is_scripted && fm_sandbox_is_confined(build->outer);
    g_autoptr(FmLayout) layout = test_layout(build, error);
    if (!layout || !build_tests(build, attempt, configured, layout, deadline, error))
        return NULL;
    g_autoptr(FmCommand) tests =
        command ? fm_systems_shell(attempt, layout, &build->options, command)
                : fm_systems_step(attempt, layout, &build->options, FM_BUILD_STEP_TEST);
    if (command)
        fm_text_set(&tests->directory, layout->source.name);
    g_autoptr(FmOutcome) outcome = fm_command_run(tests, deadline, error);
    if (!outcome)
        return NULL;
    read_outcome(result, outcome, command != NULL);
    return g_steal_pointer(&result);
}
