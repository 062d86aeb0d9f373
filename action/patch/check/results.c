#include "patch/check/results.h"

#include <string.h>

#include "base/scan.h"
#include "patch/check/observer.h"

enum {
    FINE_CUTS = 40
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
    return fm_baseline_replay_all(target, inputs, &options, deadline, error);
}

static bool differs(const FmReplay *before, const FmReplay *after)
{
    return before->end == FM_REPLAY_CLEAN && after->end == FM_REPLAY_CLEAN &&
           !fm_observer_same(before, after);
}

static GPtrArray *junk_outlines(const GPtrArray *before)
{
    GPtrArray *outlines = fm_strings_new();
    for (guint at = before->len - FM_OBSERVER_JUNK; at < before->len; at++)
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

/* Whether the patch turns away an input that the project took. */
static bool is_refused(const FmReplay *before, const FmReplay *after, const GPtrArray *refusals)
{
    g_autofree char *was = fm_observer_outline(before);
    g_autofree char *is = fm_observer_outline(after);
    return differs(before, after) && !fm_strings_contain(refusals, was) &&
           fm_strings_contain(refusals, is);
}

/* A rule only adds a check, so it has no business taking what the project refused. */
static void judge_guard(FmResults *results, GBytes *input, const FmReplay *before,
                        const FmReplay *after, const GPtrArray *refusals)
{
    g_autofree char *is = fm_observer_outline(after);
    bool is_negative = strchr(is, '-');
    if (results->complaint || is_negative || !is_refused(after, before, refusals))
        return;
    g_autofree char *difference = fm_observer_difference(before, after);
    results->complaint =
        g_strdup_printf("It takes an input of %zu bytes that the project refused: %s.",
                        g_bytes_get_size(input), difference);
}

/*
 * An array that is a variable of its own ends where the sanitizer says. Any other buffer may end
 * sooner, inside a struct or a block, so a patch that states its size by name is believed.
 */
static bool knows_the_bound(const FmTrial *trial)
{
    const FmCrash *crash = trial->baseline->crash;
    if (crash && g_str_equal(crash->type, "out-of-bounds-index"))
        return true;
    if (!crash || crash->access != FM_ACCESS_WRITE || crash->region_size == 0)
        return false;
    g_autofree char *name = g_regex_escape_string(crash->variable ?: "", -1);
    g_autofree char *plain = g_strdup_printf("(?<![\\w.>&])%s[[,]", name);
    return (*name && crash->statement && fm_scan_has(plain, crash->statement)) ||
           !fm_scan_has("(?m)^\\+[^+].*(sizeof|[<>]=? *\\(?[A-Za-z_])", trial->change->diff->str);
}

/* The reproducer, shorter and shorter. */
static void add_cuts(GPtrArray *inputs, GBytes *reproducer)
{
    gsize size = g_bytes_get_size(reproducer);
    for (gsize cut = 1; cut < size; cut += cut < FINE_CUTS ? 1 : cut / 4)
        g_ptr_array_add(inputs, g_bytes_new_from_bytes(reproducer, 0, size - cut));
}

/* A bound that is too tight takes a short cut as before, and refuses a longer one that did no harm.
 */
static void judge_cuts(FmResults *results, const GPtrArray *inputs, const GPtrArray *before,
                       const GPtrArray *after, guint first, const GPtrArray *refusals)
{
    GBytes *refused = NULL;
    for (guint at = first; at < inputs->len - FM_OBSERVER_JUNK && !results->complaint; at++) {
        const FmReplay *old = before->pdata[at], *new = after->pdata[at];
        g_autofree char *is = fm_observer_outline(new);
        if (is_refused(old, new, refusals))
            refused = refused ?: inputs->pdata[at];
        else if (refused && old->end == FM_REPLAY_CLEAN && new->end == FM_REPLAY_CLEAN &&
                 !fm_strings_contain(refusals, is))
            results->complaint = g_strdup_printf(
                "It refuses the first %zu bytes of the reproducer, which the project took and "
                "which did no harm, but takes the first %zu. Its bound is too tight.",
                g_bytes_get_size(refused), g_bytes_get_size(inputs->pdata[at]));
    }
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
    if (knows_the_bound(trial))
        add_cuts(inputs, baseline->finding->input);
    g_ptr_array_extend_and_steal(inputs, fm_observer_junk());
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
        results->refusals += changed && is_refused(old, new, refusals);
        if (at < baseline->samples)
            judge_sample(results, inputs->pdata[at], old, new, changed, refusals);
        else if (changed && trial->patch->author == FM_AUTHOR_RULE)
            judge_guard(results, inputs->pdata[at], old, new, refusals);
    }
    judge_cuts(results, inputs, before, after, baseline->clean->len, refusals);
    return true;
}
