#include "patch/check/trial.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "patch/check/checks.h"
#include "patch/check/scope.h"

static bool check_scope(FmTrial *trial, FmCheck *check, G_GNUC_UNUSED FmDeadline deadline,
                        G_GNUC_UNUSED GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    const FmChange *change = trial->change;
    g_autofree char *objection =
        fm_scope_objection(change, fm_build_project(baseline->build), &baseline->finding->harness);
    if (objection)
        return fm_check_conclude(check, FM_CHECK_FAILED, "%s", objection);
    return fm_check_conclude(check, FM_CHECK_PASSED,
                             "It changes no harness, test or build file (lines: +%u, -%u).",
                             change->added, change->removed);
}

static char *first_compiler_error(const char *message)
{
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, " error: ") || strstr(*line, "undefined reference"))
            return g_strdup(*line);
    }
    return g_strdup(message);
}

static bool check_builds(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    /* A harness that no longer builds without the patch is not the patch's fault. */
    if (!fm_baseline_reproduce(trial->baseline, deadline, error))
        return false;
    if (fm_trial_build(trial, deadline, &refusal))
        return fm_check_conclude(check, FM_CHECK_PASSED, "The patched code compiles and links.");
    if (!g_error_matches(refusal, FM_ERROR, FM_ERROR_BUILD) || fm_deadline_passed(deadline)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    g_autofree char *words = first_compiler_error(refusal->message);
    return fm_check_conclude(check, FM_CHECK_FAILED, "%s", words);
}

static const struct {
    const char *name;
    FmCheckFunction *run;
    bool essential; /* the later ones make no sense unless it has passed */
} steps[FM_STEP_COUNT] = {
    [FM_STEP_SCOPE] = {"scope", check_scope, true},
    [FM_STEP_BUILDS] = {"builds", check_builds, true},
    [FM_STEP_REPRODUCER] = {"reproducer", fm_check_reproducer, true},
    [FM_STEP_VARIANTS] = {"variants", fm_check_variants, false},
    [FM_STEP_CORPUS] = {"corpus", fm_check_corpus, false},
    [FM_STEP_BEHAVIOUR] = {"behaviour", fm_check_behaviour, false},
    [FM_STEP_TESTS] = {"tests", fm_check_tests, false},
    [FM_STEP_REFUZZ] = {"refuzz", fm_check_refuzz, false},
};

FmPatch *fm_trial_patch_new(const FmChange *change, FmAuthor author, const char *summary)
{
    FmPatch *patch = fm_patch_new();
    patch->diff = g_strdup(change->diff->str);
    patch->author = author;
    patch->summary = g_strdup(summary);
    for (FmTrialStep step = 0; step < FM_STEP_COUNT; step++) {
        FmCheck *check = fm_check_new();
        check->name = g_strdup(steps[step].name);
        check->evidence = g_strdup("It did not fit the time box, and goes on in the next run.");
        check->pending = true;
        g_ptr_array_add(patch->checks, check);
    }
    return patch;
}

FmTrial *fm_trial_new(FmBaseline *baseline, FmChange *change, FmPatch *patch)
{
    FmTrial *trial = g_new(FmTrial, 1);
    *trial = (FmTrial){.baseline = baseline, .change = change, .patch = patch};
    return trial;
}

void fm_trial_free(FmTrial *trial)
{
    if (!trial)
        return;
    g_clear_pointer(&trial->examiner, fm_examiner_free);
    g_clear_pointer(&trial->target, fm_target_free);
    g_clear_pointer(&trial->build, fm_build_free);
    g_clear_pointer(&trial->folder, fm_scratch_free);
    g_clear_pointer(&trial->patch, fm_patch_free);
    fm_change_free(trial->change);
    g_free(trial);
}

static FmBuild *build_changed(const FmTrial *trial, GError **error)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    FM_EACH(const FmChangedFile, file, trial->change->files)
        g_hash_table_insert(files, file->path, g_bytes_new(file->after, strlen(file->after)));
    g_autofree char *work = g_build_filename(trial->folder, "build", NULL);
    return fm_build_with_changes(trial->baseline->build, files, work, error);
}

bool fm_trial_build(FmTrial *trial, FmDeadline deadline, GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    if (!trial->folder)
        trial->folder = fm_folder_make_unique(baseline->options->work, "trial-", error);
    if (trial->folder && !trial->build)
        trial->build = build_changed(trial, error);
    if (trial->build && !trial->target)
        trial->target = fm_build_target(trial->build, &baseline->finding->harness,
                                        FM_VARIANT_REPLAY, deadline, error);
    if (trial->target && !trial->examiner)
        trial->examiner = fm_examiner_new(trial->target);
    return trial->target != NULL;
}

bool fm_trial_passed(const FmPatch *patch, FmTrialStep step)
{
    const FmCheck *check = step < patch->checks->len ? patch->checks->pdata[step] : NULL;
    return check && check->result == FM_CHECK_PASSED;
}

/* A trial that was taken up again has yet to build what its earlier checks had. */
static bool prepare(FmTrial *trial, FmTrialStep step, FmDeadline deadline, GError **error)
{
    return step <= FM_STEP_BUILDS || (fm_baseline_reproduce(trial->baseline, deadline, error) &&
                                      fm_trial_build(trial, deadline, error));
}

static void run_step(FmTrial *trial, FmTrialStep step, FmDeadline deadline)
{
    FmCheck *check = g_ptr_array_index(trial->patch->checks, step);
    FmDeadline start = fm_deadline_in(0);
    g_autoptr(GError) error = NULL;
    bool concluded =
        prepare(trial, step, deadline, &error) && steps[step].run(trial, check, deadline, &error);
    if (!concluded && error->code != FM_ERROR_TIMEOUT && !fm_deadline_passed(deadline))
        fm_check_conclude(check, FM_CHECK_NOT_RUN, "It could not run: %s", error->message);
    fm_log_debug("patch for %s: %s %s in %.1f s", trial->baseline->finding->id, check->name,
                 fm_check_result_names[check->result], fm_seconds_since(start));
}

static void give_up_after(FmPatch *patch, const FmCheck *cause)
{
    FM_EACH(FmCheck, check, patch->checks) {
        if (check->pending)
            fm_check_conclude(check, FM_CHECK_NOT_RUN, "The %s check did not pass.", cause->name);
    }
}

bool fm_trial_run(FmTrial *trial, FmTrialStep last, FmDeadline deadline)
{
    for (FmTrialStep step = 0; step <= last; step++) {
        const FmCheck *check = g_ptr_array_index(trial->patch->checks, step);
        if (check->pending && !fm_deadline_passed(deadline))
            run_step(trial, step, deadline);
        bool blocks = steps[step].essential && check->result != FM_CHECK_PASSED;
        if (blocks && check->pending)
            break;
        if (blocks || check->result == FM_CHECK_FAILED) {
            give_up_after(trial->patch, check);
            break;
        }
    }
    return !fm_patch_failure(trial->patch);
}

bool fm_trial_is_attachable(const FmPatch *patch)
{
    return fm_trial_passed(patch, FM_STEP_REPRODUCER) && !fm_patch_failure(patch);
}
