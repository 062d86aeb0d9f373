#include "patch/duplicates.h"

#include "oracle/verdict.h"
#include "patch/apply.h"

static bool is_duplicate_of(const FmFinding *finding, const FmFinding *original)
{
    return finding->verdict == FM_VERDICT_DUPLICATE &&
           g_strcmp0(finding->duplicate_of, original->id) == 0;
}

/*
 * A duplicate still fails a run by its `rule_verdict`, which is also the verdict that it gets back.
 * It never stands behind a finding that matters less.
 */
bool fm_duplicate_is_possible(const FmFinding *finding, const FmFinding *original,
                              const GPtrArray *findings)
{
    if (g_str_equal(finding->id, original->id) || !fm_finding_is_open(finding) || !finding->input)
        return false;
    FM_EACH(const FmFinding, other, findings) {
        if (is_duplicate_of(other, finding))
            return false;
    }
    return is_duplicate_of(finding, original) ||
           (finding->verdict == finding->rule_verdict && finding->verdict <= FM_VERDICT_TIMEOUT &&
            (original->verdict == finding->verdict ||
             original->verdict == FM_VERDICT_VULNERABILITY));
}

static bool stops_reproducer(const FmTrial *trial, const FmFinding *finding, FmDeadline deadline)
{
    g_autoptr(FmTarget) target =
        fm_build_target(trial->build, &finding->harness, FM_VARIANT_REPLAY, deadline, NULL);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, finding->input);
    FmReplayOptions options = {.leaks = true, .timeout = trial->baseline->timeout};
    g_autoptr(GPtrArray) replays =
        target ? fm_baseline_replay_all(target, inputs, &options, deadline, NULL) : NULL;
    return replays && ((const FmReplay *)replays->pdata[0])->end == FM_REPLAY_CLEAN;
}

bool fm_duplicate_is_cured(FmTrial *trial, const FmFinding *finding, FmDeadline deadline)
{
    const FmBaseline *own = trial->baseline;
    if (!fm_trial_build(trial, deadline, NULL) || !stops_reproducer(trial, finding, deadline))
        return false;
    /* The patch may only have blocked the one input, so the finding's variants get their say. */
    FmChange *change =
        fm_apply_patch(fm_build_project(own->build)->root, trial->patch->diff, NULL, NULL);
    if (!change)
        return false;
    g_autoptr(FmBaseline) baseline = fm_baseline_new(own->build, own->store, own->options, finding);
    g_autoptr(FmTrial) second =
        fm_trial_new(baseline, change, fm_trial_patch_new(change, trial->patch->author, NULL));
    return fm_trial_run(second, FM_STEP_VARIANTS, deadline) &&
           fm_trial_passed(second->patch, FM_STEP_VARIANTS);
}

void fm_duplicate_set(FmFinding *finding, const char *original)
{
    fm_text_set(&finding->duplicate_of, original);
    fm_verdict_apply(finding);
    g_clear_pointer(&finding->patch, fm_patch_free);
}

bool fm_duplicate_has_outlived(const FmFinding *finding, const GPtrArray *findings)
{
    if (finding->verdict != FM_VERDICT_DUPLICATE || !fm_finding_is_open(finding))
        return false;
    const FmFinding *original =
        finding->duplicate_of ? fm_finding_find(findings, finding->duplicate_of) : NULL;
    return !original || !fm_finding_is_open(original) || !original->patch;
}
