#include "patch/search.h"

#include "base/log.h"
#include "patch/check/trial.h"
#include "patch/propose/rules.h"

enum {
    FINALISTS = 3,
};

static bool survives(FmTrial *trial, FmTrialStep last, FmPatcherProgress *progress,
                     FmDeadline deadline)
{
    if (!fm_trial_run(trial, last, deadline))
        fm_patcher_progress_reject(progress, trial->patch->diff);
    return fm_trial_is_attachable(trial->patch);
}

static int differences_of(const FmTrial *trial)
{
    return fm_trial_passed(trial->patch, FM_STEP_BEHAVIOUR) ? trial->patch->differences : G_MAXINT;
}

static int compare_differences(const void *one, const void *other)
{
    int first = differences_of(*(FmTrial *const *)one);
    int second = differences_of(*(FmTrial *const *)other);
    return (first > second) - (first < second);
}

/* Takes candidates through the cheap checks, until a few have passed or one changes no result. */
static GPtrArray *find_finalists(FmBaseline *baseline, GPtrArray *candidates,
                                 FmPatcherProgress *progress, FmDeadline deadline)
{
    GPtrArray *finalists = g_ptr_array_new_with_free_func((GDestroyNotify)fm_trial_free);
    FmDeadline enough = deadline;
    while (candidates->len > 0 && finalists->len < FINALISTS && !fm_deadline_passed(enough)) {
        FmCandidate *candidate = g_ptr_array_index(candidates, 0);
        FmPatch *patch = fm_trial_patch_new(candidate->change, FM_AUTHOR_RULE, candidate->summary);
        g_autoptr(FmTrial) trial =
            fm_trial_new(baseline, g_steal_pointer(&candidate->change), patch);
        g_ptr_array_remove_index(candidates, 0);
        if (fm_patcher_progress_has_rejected(progress, patch->diff) ||
            !survives(trial, FM_STEP_BEHAVIOUR, progress, enough))
            continue;
        g_ptr_array_add(finalists, g_steal_pointer(&trial));
        if (patch->differences == 0)
            break;
        /* Looking for a better one must leave time to finish this one. */
        enough = MIN(enough, fm_deadline_share(deadline, 0.5));
    }
    g_ptr_array_sort(finalists, compare_differences);
    return finalists;
}

FmTrial *fm_search_rules(FmBaseline *baseline, FmPatcherProgress *progress, FmDeadline deadline)
{
    g_autoptr(GPtrArray) candidates =
        fm_baseline_reproduce(baseline, deadline, NULL) && baseline->crash
            ? fm_rules_propose(baseline->build, baseline->crash, deadline)
            : g_ptr_array_new();
    fm_log_debug("patch for %s: candidates: %u", baseline->finding->id, candidates->len);
    while (candidates->len > 0 && !fm_deadline_passed(deadline)) {
        g_autoptr(GPtrArray) finalists = find_finalists(baseline, candidates, progress, deadline);
        for (guint at = 0; at < finalists->len; at++) {
            if (survives(finalists->pdata[at], FM_STEP_REFUZZ, progress, deadline))
                return g_ptr_array_steal_index(finalists, at);
        }
    }
    progress->exhausted = !fm_deadline_passed(deadline);
    return NULL;
}
