#include "patch/patcher.h"

#include <string.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/log.h"
#include "oracle/verdict.h"
#include "patch/apply.h"
#include "patch/check/trial.h"
#include "patch/duplicates.h"
#include "patch/propose/rules.h"
#include "patch/regression.h"
#include "patch/search.h"

#define SECONDS_FOR_ONE 12.0
#define LEAST_SECONDS_FOR_ONE 20.0

struct FmPatcher {
    FmBuild *build;
    FmStore *store;
    const FmPatcherOptions *options;
    GMutex lock;          /* held for all that builds or saves */
    FmBaseline *baseline; /* of the finding that was worked on last */
    char *basis;          /* of that baseline */
};

FmPatcher *fm_patcher_new(FmBuild *build, FmStore *store, const FmPatcherOptions *options)
{
    FmPatcher *patcher = g_new(FmPatcher, 1);
    *patcher = (FmPatcher){.build = build, .store = store, .options = options};
    g_mutex_init(&patcher->lock);
    return patcher;
}

void fm_patcher_free(FmPatcher *patcher)
{
    if (!patcher)
        return;
    fm_baseline_free(patcher->baseline);
    g_free(patcher->basis);
    g_mutex_clear(&patcher->lock);
    g_free(patcher);
}

static bool is_replayable(const FmFinding *finding)
{
    return finding->input && finding->harness.source && finding->crash.type;
}

static char *basis_of(const FmPatcher *patcher, const FmFinding *finding)
{
    const char *command = patcher->options->test_command;
    g_autofree char *input = fm_file_content_name(finding->input);
    g_autofree char *text =
        g_strjoin("\n", FM_VERSION, finding->id, input, finding->harness.source,
                  command ? command : "", fm_build_project(patcher->build)->digest, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static FmBaseline *baseline_of(FmPatcher *patcher, const FmFinding *finding)
{
    g_autofree char *basis = basis_of(patcher, finding);
    if (g_strcmp0(basis, patcher->basis) != 0) {
        fm_baseline_free(patcher->baseline);
        patcher->baseline =
            fm_baseline_new(patcher->build, patcher->store, patcher->options, finding);
        fm_text_set(&patcher->basis, basis);
    }
    return patcher->baseline;
}

static FmChange *apply(const FmPatcher *patcher, const FmFinding *finding, const char *text,
                       GError **error)
{
    return fm_apply_patch(fm_build_project(patcher->build)->root, text, finding->location.path,
                          error);
}

static char *summarise(const FmChange *change)
{
    const FmChangedFile *first = g_ptr_array_index(change->files, 0);
    if (change->files->len == 1)
        return g_strdup_printf("Changes %s.", first->path);
    return g_strdup_printf("Changes %u files, among them %s.", change->files->len, first->path);
}

FmPatch *fm_patcher_check(FmPatcher *patcher, const FmFinding *finding, const char *text,
                          FmAuthor author, FmDeadline deadline, GError **error)
{
    if (!is_replayable(finding)) {
        fm_fail(error, FM_ERROR_USAGE, "finding %s has no reproducer to check a patch with",
                finding->id);
        return NULL;
    }
    FmChange *change =
        fm_folder_make(patcher->options->work, error) ? apply(patcher, finding, text, error) : NULL;
    if (!change)
        return NULL;
    FM_LOCK(&patcher->lock);
    g_autofree char *summary = summarise(change);
    g_autoptr(FmTrial) trial = fm_trial_new(baseline_of(patcher, finding), change,
                                            fm_trial_patch_new(change, author, summary));
    trial->patch->basis = basis_of(patcher, finding);
    fm_trial_run(trial, FM_STEP_REFUZZ, deadline);
    return g_steal_pointer(&trial->patch);
}

static FmPatcherProgress *progress_of(const FmPatcher *patcher, const FmFinding *finding)
{
    g_autofree char *basis = basis_of(patcher, finding);
    return fm_patcher_progress_load(patcher->store, finding->id, basis);
}

/* The first finding that the patch of `original` has yet to be tried on, or NULL. */
static FmFinding *next_to_compare(const FmFinding *original, const FmPatcherProgress *progress,
                                  const GPtrArray *findings)
{
    FM_EACH(FmFinding, finding, findings) {
        if (!fm_strings_contain(progress->compared, finding->id) && is_replayable(finding) &&
            fm_duplicate_is_possible(finding, original, findings))
            return finding;
    }
    return NULL;
}

static bool needs_work(const FmPatcher *patcher, const FmFinding *finding,
                       const GPtrArray *findings)
{
    FmVerdict verdict =
        fm_duplicate_has_outlived(finding, findings) ? finding->rule_verdict : finding->verdict;
    bool is_projects = verdict <= FM_VERDICT_TIMEOUT || finding->patch;
    if (!fm_finding_is_open(finding) || !is_replayable(finding) || !is_projects)
        return false;
    g_autoptr(FmPatcherProgress) progress = progress_of(patcher, finding);
    if (!finding->patch)
        return !progress->exhausted && fm_rules_apply(&finding->crash);
    return g_strcmp0(finding->patch->basis, progress->basis) != 0 ||
           fm_patch_is_pending(finding->patch) ||
           (fm_trial_passed(finding->patch, FM_STEP_BEHAVIOUR) &&
            next_to_compare(finding, progress, findings));
}

static guint count_work(const FmPatcher *patcher, const GPtrArray *findings, guint first)
{
    guint count = 0;
    for (guint at = first; at < findings->len; at++)
        count += needs_work(patcher, findings->pdata[at], findings);
    return count;
}

double fm_patcher_estimate(FmPatcher *patcher)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(patcher->store, NULL);
    guint grave = 0, minor = 0;
    for (guint at = 0; findings && at < findings->len; at++) {
        const FmFinding *finding = findings->pdata[at];
        *(fm_verdict_accuses(finding->verdict) ? &grave : &minor) +=
            needs_work(patcher, finding, findings);
    }
    /* What fails no run gets one patch a run, so that it does not crowd out fuzzing. */
    return SECONDS_FOR_ONE * MAX(grave, MIN(minor, 1));
}

/* Triage may have saved the finding since we read it, so only this module's fields are written. */
static bool save(const FmPatcher *patcher, const FmFinding *finding, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(patcher->store));
    g_autoptr(FmFinding) stored = fm_store_finding(patcher->store, finding->id, error);
    if (!stored)
        return false;
    if (g_strcmp0(stored->duplicate_of, finding->duplicate_of) != 0)
        fm_duplicate_set(stored, finding->duplicate_of);
    g_clear_pointer(&stored->patch, fm_patch_free);
    stored->patch = finding->patch ? fm_patch_copy(finding->patch) : NULL;
    fm_text_set(&stored->regression_test, finding->regression_test);
    return fm_store_save_finding(patcher->store, stored, error);
}

static bool is_better(const FmPatch *patch, const FmPatch *other)
{
    if (!other || g_strcmp0(patch->basis, other->basis) != 0)
        return true;
    if (fm_patch_is_pending(patch) != fm_patch_is_pending(other))
        return fm_patch_is_pending(other);
    /* Of two that do equally well, the later was written in sight of the earlier. */
    return patch->differences <= other->differences;
}

bool fm_patcher_attach(FmPatcher *patcher, const char *id, const FmPatch *patch, GError **error)
{
    FM_LOCK(&patcher->lock);
    g_autoptr(GPtrArray) findings = fm_store_findings(patcher->store, error);
    FmFinding *finding = findings ? fm_finding_find(findings, id) : NULL;
    if (!finding || !is_replayable(finding) || !fm_trial_is_attachable(patch))
        return false;
    if (finding->verdict > FM_VERDICT_TIMEOUT && finding->rule_verdict == FM_VERDICT_HARNESS_BUG)
        return fm_fail(
            error, FM_ERROR_USAGE,
            "It is not attached, since the fault is the harness's. Mend the harness instead.");
    if (!is_better(patch, finding->patch))
        return fm_fail(error, FM_ERROR_USAGE, "It is not attached, since the finding's patch %s.",
                       fm_patch_is_pending(patch) && !fm_patch_is_pending(finding->patch)
                           ? "has been through every check"
                           : "changes the results of fewer clean inputs");
    g_autoptr(FmPatcherProgress) progress = progress_of(patcher, finding);
    g_ptr_array_set_size(progress->compared, 0);
    fm_patcher_progress_save(patcher->store, id, progress);
    g_clear_pointer(&finding->patch, fm_patch_free);
    finding->patch = fm_patch_copy(patch);
    return save(patcher, finding, error);
}

/* A patch whose source has changed starts its checks anew, or goes where it no longer applies. */
static bool renew_patch(const FmPatcher *patcher, FmFinding *finding)
{
    g_autofree char *basis = basis_of(patcher, finding);
    if (!finding->patch || (g_strcmp0(finding->patch->basis, basis) == 0 &&
                            finding->patch->checks->len == FM_STEP_COUNT))
        return false;
    g_autoptr(FmPatch) old = g_steal_pointer(&finding->patch);
    g_autoptr(FmChange) change = old->diff ? apply(patcher, finding, old->diff, NULL) : NULL;
    if (change) {
        finding->patch = fm_trial_patch_new(change, old->author, old->summary);
        finding->patch->basis = g_steal_pointer(&basis);
    }
    return true;
}

static bool renew_test(FmFinding *finding)
{
    bool is_due = finding->verdict != FM_VERDICT_HARNESS_BUG &&
                  finding->verdict != FM_VERDICT_NON_REPRODUCIBLE;
    g_autofree char *test = is_due ? fm_regression_test(finding) : NULL;
    bool changed = g_strcmp0(test, finding->regression_test) != 0;
    fm_text_set(&finding->regression_test, test);
    return changed;
}

/* All that needs no build, and is therefore done however little time is left. */
static bool tidy(const FmPatcher *patcher, const GPtrArray *findings, GError **error)
{
    FM_EACH(FmFinding, finding, findings) {
        if (!fm_finding_is_open(finding) || !is_replayable(finding))
            continue;
        bool new_patch = renew_patch(patcher, finding), new_test = renew_test(finding);
        if ((new_patch || new_test) && !save(patcher, finding, error))
            return false;
    }
    FM_EACH(FmFinding, finding, findings) {
        if (!fm_duplicate_has_outlived(finding, findings))
            continue;
        fm_duplicate_set(finding, NULL);
        if (!save(patcher, finding, error))
            return false;
    }
    return true;
}

/* The trial of the finding's patch, with its pending checks run, or NULL where one fails. */
static FmTrial *resume(FmPatcher *patcher, const FmFinding *finding, FmPatcherProgress *progress,
                       FmDeadline deadline)
{
    FmChange *change = apply(patcher, finding, finding->patch->diff, NULL);
    if (!change)
        return NULL;
    g_autoptr(FmTrial) trial =
        fm_trial_new(baseline_of(patcher, finding), change, fm_patch_copy(finding->patch));
    fm_trial_run(trial, FM_STEP_REFUZZ, deadline);
    if (fm_trial_is_attachable(trial->patch) || fm_patch_is_pending(trial->patch))
        return g_steal_pointer(&trial);
    fm_patcher_progress_reject(progress, trial->patch->diff);
    g_ptr_array_set_size(progress->compared, 0);
    return NULL;
}

static bool mark_duplicates(const FmPatcher *patcher, FmTrial *trial, const FmFinding *original,
                            FmPatcherProgress *progress, const GPtrArray *findings,
                            FmDeadline deadline, GError **error)
{
    for (FmFinding *finding; (finding = next_to_compare(original, progress, findings));) {
        bool cured = fm_duplicate_is_cured(trial, finding, deadline);
        if (fm_deadline_passed(deadline))
            break;
        fm_strings_add_once(progress->compared, finding->id);
        if (cured == (finding->verdict == FM_VERDICT_DUPLICATE))
            continue;
        fm_duplicate_set(finding, cured ? original->id : NULL);
        if (!save(patcher, finding, error))
            return false;
    }
    return true;
}

static bool patch_one(FmPatcher *patcher, FmFinding *finding, const GPtrArray *findings,
                      FmDeadline deadline, GError **error)
{
    g_autoptr(FmPatcherProgress) progress = progress_of(patcher, finding);
    g_autoptr(FmTrial) trial = finding->patch ? resume(patcher, finding, progress, deadline) : NULL;
    if (!trial && !progress->exhausted)
        trial = fm_search_rules(baseline_of(patcher, finding), progress, deadline);
    if (trial && !finding->patch)
        fm_log_info("proposed a patch for %s", finding->id);
    g_clear_pointer(&finding->patch, fm_patch_free);
    if (trial) {
        fm_text_set(&trial->patch->basis, progress->basis);
        finding->patch = fm_patch_copy(trial->patch);
    }
    bool saved = save(patcher, finding, error) &&
                 (!trial || !fm_trial_passed(trial->patch, FM_STEP_BEHAVIOUR) ||
                  mark_duplicates(patcher, trial, finding, progress, findings, deadline, error));
    fm_patcher_progress_save(patcher->store, finding->id, progress);
    return saved;
}

/* What a change introduced comes first, then the gravest. */
static int compare_urgency(const void *one, const void *other)
{
    const FmFinding *first = *(FmFinding *const *)one, *second = *(FmFinding *const *)other;
    int order =
        (second->introduced == FM_INTRODUCED_YES) - (first->introduced == FM_INTRODUCED_YES);
    if (order == 0)
        order = (int)first->rule_verdict - (int)second->rule_verdict;
    if (order == 0)
        order = (int)first->severity - (int)second->severity;
    return order != 0 ? order : strcmp(first->id, second->id);
}

bool fm_patcher_propose(FmPatcher *patcher, FmDeadline deadline, GError **error)
{
    FM_LOCK(&patcher->lock);
    g_autoptr(GPtrArray) findings = fm_store_findings(patcher->store, error);
    if (!findings || !fm_folder_make(patcher->options->work, error) ||
        !tidy(patcher, findings, error))
        return false;
    /* The corpus and the other findings have moved on since the last call. */
    g_clear_pointer(&patcher->basis, g_free);
    g_ptr_array_sort(findings, compare_urgency);
    for (guint at = 0; at < findings->len && !fm_deadline_passed(deadline); at++) {
        if (!needs_work(patcher, findings->pdata[at], findings))
            continue;
        double share = fm_deadline_left(deadline) / count_work(patcher, findings, at);
        FmDeadline end = MIN(deadline, fm_deadline_in(MAX(share, LEAST_SECONDS_FOR_ONE)));
        if (!patch_one(patcher, findings->pdata[at], findings, end, error))
            return false;
    }
    return tidy(patcher, findings, error);
}
