#include "patch/check/results.h"

#include <string.h>

#include "patch/check/observer.h"

/* What a project does with these is what it does with input that it does not understand. */
static const char *const junk[] = {
    "",
    "~",
    "\x01\x02\xfe\x7f junk \x80\x81 that no format \x9c\x03 begins with",
    "\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8\xf7\xf6\xf5\xf4\xf3\xf2\xf1\xf0",
};

typedef struct {
    FmTarget *before;
    FmTarget *after;
} Pair;

static void clear_pair(Pair *pair)
{
    g_clear_pointer(&pair->before, fm_target_free);
    g_clear_pointer(&pair->after, fm_target_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, clear_pair)

void fm_results_clear(FmResults *results)
{
    g_clear_pointer(&results->valid, g_ptr_array_unref);
    g_clear_pointer(&results->complaint, g_free);
}

static bool build_pair(const FmTrial *trial, const FmHarness *harness, Pair *pair,
                       FmDeadline deadline, GError **error)
{
    clear_pair(pair);
    pair->before =
        fm_build_target(trial->baseline->build, harness, FM_VARIANT_REPLAY, deadline, error);
    if (pair->before)
        pair->after = fm_build_target(trial->build, harness, FM_VARIANT_REPLAY, deadline, error);
    return pair->after != NULL;
}

static GPtrArray *observe(const FmTrial *trial, const FmTarget *target, const GPtrArray *inputs,
                          FmDeadline deadline, GError **error)
{
    FmReplayOptions options = {
        .together = true, .keep_output = true, .timeout = trial->baseline->timeout};
    return fm_replay_all(target, inputs, &options, deadline, error);
}

static bool differs(const FmReplay *before, const FmReplay *after)
{
    return before->end == FM_REPLAY_CLEAN && after->end == FM_REPLAY_CLEAN &&
           !fm_observer_same(before, after);
}

static GPtrArray *junk_outlines(const GPtrArray *before)
{
    GPtrArray *outlines = fm_strings_new();
    for (guint at = before->len - G_N_ELEMENTS(junk); at < before->len; at++)
        g_ptr_array_add(outlines, fm_observer_outline(before->pdata[at]));
    return outlines;
}

/* A sample that was refused may be refused in other words. Any other change to one is a fault. */
static void judge_sample(FmResults *results, GBytes *sample, const FmReplay *before,
                         const FmReplay *after, bool changed, const GPtrArray *refusals)
{
    g_autofree char *was = fm_observer_outline(before);
    g_autofree char *is = fm_observer_outline(after);
    bool valid = !fm_strings_contain(refusals, was);
    if (valid)
        g_ptr_array_add(results->valid, g_bytes_ref(sample));
    if (!changed || results->complaint || (!valid && g_str_equal(was, is)))
        return;
    g_autofree char *difference = fm_observer_difference(before, after);
    results->complaint =
        g_strdup_printf("One of the project's samples (%zu bytes) gives another result: %s.",
                        g_bytes_get_size(sample), difference);
}

bool fm_results_compare(FmTrial *trial, FmResults *results, FmDeadline deadline, GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    const FmHarness *harness = &baseline->finding->harness;
    g_autoptr(FmHarness) observer = fm_observer_harness(baseline->build, harness, deadline);
    g_auto(Pair) pair = {0};
    if (!(observer && build_pair(trial, observer, &pair, deadline, NULL)) &&
        !build_pair(trial, harness, &pair, deadline, error))
        return false;

    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    fm_inputs_add_all(inputs, baseline->clean);
    for (size_t at = 0; at < G_N_ELEMENTS(junk); at++)
        g_ptr_array_add(inputs, g_bytes_new_static(junk[at], strlen(junk[at])));
    /* The third replay shows which results change by themselves, as the time of day does. */
    g_autoptr(GPtrArray) before = observe(trial, pair.before, inputs, deadline, error);
    g_autoptr(GPtrArray) after =
        before ? observe(trial, pair.after, inputs, deadline, error) : NULL;
    g_autoptr(GPtrArray) again =
        after ? observe(trial, pair.before, inputs, deadline, error) : NULL;
    if (!again)
        return false;

    g_autoptr(GPtrArray) refusals = junk_outlines(before);
    results->valid = fm_inputs_new();
    for (guint at = 0; at < baseline->clean->len; at++) {
        const FmReplay *old = before->pdata[at], *new = after->pdata[at];
        bool changed = differs(old, new) && !differs(old, again->pdata[at]);
        results->visible |= old->exit_status != 0 || (old->output && *old->output);
        results->differences += changed;
        if (at < baseline->samples)
            judge_sample(results, inputs->pdata[at], old, new, changed, refusals);
    }
    return true;
}
