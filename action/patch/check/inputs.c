/* The checks that look for failing inputs: reproducer, variants, corpus and refuzz. */
#include "patch/check/checks.h"
#include "patch/check/neighbours.h"
#include "patch/check/regressions.h"

enum {
    MOST_NEIGHBOURS = 1500,
    MOST_ISOLATED_NEIGHBOURS = 200,
    REFUZZ_LEAST = 20000, /* executions, as is the next */
    REFUZZ_FOR_EACH_INPUT = 500,
};

static bool conclude(FmCheck *check, const FmRegressions *blame, const char *success)
{
    if (blame->complaint)
        return fm_check_conclude(check, FM_CHECK_FAILED, "%s", blame->complaint);
    if (blame->excused == 0)
        return fm_check_conclude(check, FM_CHECK_PASSED, "%s", success);
    return fm_check_conclude(check, FM_CHECK_PASSED, "%s Inputs that ran into another bug: %u.",
                             success, blame->excused);
}

bool fm_check_reproducer(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    if (!baseline->crash)
        return fm_check_conclude(check, FM_CHECK_FAILED,
                                 "The reproducer does not show the bug without the patch either.");
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, baseline->finding->input);
    g_auto(FmRegressions) blame = {0};
    if (!fm_regressions_replay(trial, inputs, true, &blame, deadline, error))
        return false;
    if (blame.excused > 0)
        return fm_check_conclude(check, FM_CHECK_PASSED,
                                 "The %s is gone. The reproducer now reaches another bug, which is "
                                 "there without the patch too.",
                                 baseline->crash->type);
    g_autofree char *success =
        g_strdup_printf("The reproducer fails (%s) without the patch, and is clean with it.",
                        baseline->crash->type);
    return conclude(check, &blame, success);
}

bool fm_check_variants(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    const FmFinding *finding = baseline->finding;
    g_autoptr(GPtrArray) neighbours =
        fm_neighbours_all(finding->input, &finding->crash,
                          finding->harness.isolated ? MOST_ISOLATED_NEIGHBOURS : MOST_NEIGHBOURS);
    g_auto(FmRegressions) blame = {0};
    /* It must cure the bug at each of its places. */
    g_autoptr(GPtrArray) variants = fm_inputs_new();
    fm_inputs_add_all(variants, finding->variants);
    FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
        if (!occurrence->harness && occurrence->input)
            g_ptr_array_add(variants, g_bytes_ref(occurrence->input));
    }
    if (!fm_regressions_replay(trial, variants, true, &blame, deadline, error) ||
        !fm_regressions_replay(trial, neighbours, true, &blame, deadline, error))
        return false;
    if (!blame.complaint &&
        (!fm_baseline_explore(baseline, deadline, error) ||
         !fm_regressions_replay(trial, baseline->explored->crashes, true, &blame, deadline, error)))
        return false;
    g_autofree char *success = g_strdup_printf(
        "The bug shows in none of %u inputs: the finding's own, mutations of the reproducer, and "
        "crashes from fuzzing around it.",
        blame.replayed);
    return conclude(check, &blame, success);
}

bool fm_check_corpus(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    g_auto(FmRegressions) blame = {0};
    if (!fm_baseline_find_clean(baseline, deadline, error) ||
        !fm_regressions_replay(trial, baseline->clean, true, &blame, deadline, error))
        return false;
    if (baseline->clean->len == 0)
        return fm_check_conclude(check, FM_CHECK_NOT_RUN, "No input is clean without the patch.");
    g_autofree char *success =
        g_strdup_printf("None of %u inputs newly crashes, leaks or hangs.", blame.replayed);
    return conclude(check, &blame, success);
}

bool fm_check_refuzz(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    if (!fm_baseline_find_clean(baseline, deadline, error))
        return false;
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    g_ptr_array_add(seeds, g_bytes_ref(baseline->finding->input));
    fm_inputs_add_all(seeds, baseline->finding->variants);
    fm_inputs_add_all(seeds, baseline->clean);
    /* The number of clean inputs stands for how much code there is to reach. */
    gint64 executions = MAX(REFUZZ_LEAST, (gint64)baseline->clean->len * REFUZZ_FOR_EACH_INPUT);
    FmBurstOptions options = {seeds, baseline->options->dictionary, executions, 1, 0};
    g_autoptr(FmBurst) burst = fm_baseline_fuzz(baseline, trial->build, &options, deadline, error);
    g_auto(FmRegressions) blame = {0};
    if (!burst || !fm_regressions_replay(trial, burst->crashes, true, &blame, deadline, error) ||
        !fm_regressions_replay(trial, burst->corpus, true, &blame, deadline, error))
        return false;
    if (burst->executions == 0 && !blame.complaint)
        return fm_check_conclude(check, FM_CHECK_NOT_RUN, "The fuzzer made no executions.");
    g_autofree char *success = g_strdup_printf(
        "%" G_GINT64_FORMAT " executions found no new failure and no other way to the bug.",
        burst->executions);
    return conclude(check, &blame, success);
}
