#include "patch/check/regressions.h"

#include <stdlib.h>
#include <string.h>

#include "triage/kind.h"

enum {
    FIRST_BATCH = 4,
    BATCH_GROWTH = 6,
    MOST_EXCUSED = 200, /* past that, another bug hides whatever more inputs could show */
    NEARBY_LINES = 2,
    SHOWN_BYTES = 40,
    LARGEST_QUICK_INPUT = 16384,
};

#define MINIMISE_SECONDS 1.5
#define GLANCE_SECONDS 0.1 /* for one input, once the project is known to hang by itself */

void fm_regressions_clear(FmRegressions *blame)
{
    g_clear_pointer(&blame->complaint, g_free);
}

static char *describe(GBytes *input, const char *how, const FmCrash *crash)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(input, &size);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (gsize at = 0; at < MIN(size, SHOWN_BYTES); at++) {
        bool plain = g_ascii_isprint(data[at]) && !strchr("\"\\", data[at]);
        g_string_append_printf(shown, plain ? "%c" : "\\x%02x", data[at]);
    }
    const FmFrame *frame = fm_stack_first(crash->stack, FM_OWNER_PROJECT);
    g_autofree char *place =
        frame ? g_strdup_printf(" in %s at %s:%d", frame->function, frame->path, frame->line)
              : g_strdup("");
    return g_strdup_printf("The input \"%s%s\" (%zu bytes) %s: %s%s.", shown->str,
                           size > SHOWN_BYTES ? "…" : "", size, how, crash->type, place);
}

static bool same_line(const FmFrame *one, const FmFrame *other, int slack)
{
    return one && other && g_strcmp0(one->path, other->path) == 0 &&
           abs(one->line - other->line) <= slack;
}

static bool same_buffer(const FmCrash *one, const FmCrash *other)
{
    if (one->variable || other->variable)
        return g_strcmp0(one->variable, other->variable) == 0;
    return same_line(fm_stack_first(one->allocation, FM_OWNER_PROJECT),
                     fm_stack_first(other->allocation, FM_OWNER_PROJECT), 0);
}

/*
 * Whether a crash of the unpatched build is the finding's. That includes the terminator which
 * follows a copy and overflows the same buffer: a bound has to hold for both.
 */
static bool is_the_bug(const FmBaseline *baseline, const FmCrash *crash)
{
    const FmCrash *own = baseline->crash ? baseline->crash : &baseline->finding->crash;
    if (g_strcmp0(crash->id, own->id) == 0)
        return true;
    const FmFrame *here = fm_stack_first(crash->stack, FM_OWNER_PROJECT);
    const FmFrame *there = fm_stack_first(own->stack, FM_OWNER_PROJECT);
    return own->access == FM_ACCESS_WRITE && crash->access == FM_ACCESS_WRITE &&
           same_buffer(crash, own) && same_line(here, there, NEARBY_LINES);
}

/* Adds to the other bugs those of `crashes` that are not the finding's. */
static void learn(FmBaseline *baseline, const GPtrArray *crashes)
{
    FM_EACH(const FmCrash, crash, crashes) {
        if (is_the_bug(baseline, crash))
            g_hash_table_remove(baseline->other_bugs, crash->id);
        else
            g_hash_table_add(baseline->other_bugs, g_strdup(crash->id));
    }
}

static bool is_resource(const FmCrash *crash)
{
    return fm_kind_is_limit(crash) || g_str_equal(crash->type, "memory-leak");
}

/* Whether a failure that lay behind `before` may come from the patch, by its kind and place. */
static bool is_near_patch(const FmTrial *trial, const FmCrash *after, const FmCrash *before)
{
    const FmFrame *top = fm_stack_first(after->stack, FM_OWNER_PROJECT);
    if (!top || is_resource(after))
        return true;
    FM_EACH(const FmFrame, frame, before->stack) {
        if (g_strcmp0(frame->function, top->function) == 0)
            return true;
    }
    const GPtrArray *stacks[] = {after->stack, after->allocation, after->release};
    for (size_t at = 0; at < G_N_ELEMENTS(stacks); at++) {
        FM_EACH(const FmFrame, frame, stacks[at]) {
            if (fm_change_added_line(trial->change, frame->path, frame->line))
                return true;
        }
    }
    return false;
}

/* One crash may have hidden another. That is proven where a smaller input shows it unpatched. */
static bool look_behind(FmTrial *trial, GBytes *input, const FmCrash *after, FmDeadline deadline,
                        GError **error)
{
    FmBaseline *baseline = trial->baseline;
    g_autoptr(GBytes) smaller = fm_examiner_minimise(
        trial->examiner, after, input, MIN(deadline, fm_deadline_in(MINIMISE_SECONDS)));
    g_autoptr(GPtrArray) crashes =
        fm_baseline_examine_one(baseline->examiner, smaller, baseline->timeout, deadline, error);
    if (crashes)
        learn(baseline, crashes);
    return crashes != NULL;
}

/* Sets `*how` where the patch must answer for `crash`, one of those that `input` gives with it. */
static bool judge(FmTrial *trial, GBytes *input, const FmExamined *before, const FmCrash *crash,
                  const char **how, FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    bool was_the_bug = false;
    FM_EACH(const FmCrash, old, before->crashes) {
        bool own = is_the_bug(baseline, old);
        if (g_str_equal(old->id, crash->id)) {
            *how = own ? "still fails" : NULL;
            return true;
        }
        was_the_bug |= own && g_str_equal(old->type, crash->type);
    }
    /* A wild access of another bug may be noticed or not, as the layout of memory has it. */
    if (!before->crash || before->crash->recovered) {
        if (is_resource(crash) || !g_hash_table_contains(baseline->other_bugs, crash->id))
            *how = was_the_bug ? "still fails" : "newly fails";
        return true;
    }
    if (g_hash_table_contains(baseline->other_bugs, crash->id) ||
        !is_near_patch(trial, crash, before->crash))
        return true;
    if (!look_behind(trial, input, crash, deadline, error))
        return false;
    if (!g_hash_table_contains(baseline->other_bugs, crash->id))
        *how = was_the_bug ? "still fails" : "now fails in another way";
    return true;
}

static bool judge_all(FmTrial *trial, const GPtrArray *failing, FmRegressions *blame,
                      FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    g_autoptr(GPtrArray) afters =
        fm_examiner_run(trial->examiner, failing, baseline->timeout, deadline, error);
    g_autoptr(GPtrArray) befores =
        afters ? fm_examiner_run(baseline->examiner, failing, baseline->timeout, deadline, error)
               : NULL;
    if (!befores)
        return false;
    FM_EACH(const FmExamined, before, befores)
        learn(baseline, before->crashes);
    for (guint at = 0; at < failing->len; at++) {
        const FmExamined *before = befores->pdata[at], *after = afters->pdata[at];
        if (before->end == FM_REPLAY_NOT_RUN || after->end == FM_REPLAY_NOT_RUN)
            return fm_baseline_out_of_time(error);
        FM_EACH(const FmCrash, crash, after->crashes) {
            const char *how = NULL;
            if (!judge(trial, failing->pdata[at], before, crash, &how, deadline, error))
                return false;
            if (how) {
                blame->complaint = describe(failing->pdata[at], how, crash);
                return true;
            }
        }
        blame->excused += after->crash != NULL;
    }
    return true;
}

static bool hangs_without_patch(const FmBaseline *baseline, GBytes *input, double timeout,
                                FmDeadline deadline)
{
    /* These may be slow because of the bug itself. */
    if (fm_kind_is_limit(&baseline->finding->crash) || input == baseline->finding->input ||
        g_bytes_get_size(input) > LARGEST_QUICK_INPUT)
        return false;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) replays = fm_replay_inputs(
        baseline->target, inputs, &(FmReplayOptions){.timeout = timeout}, deadline, NULL);
    return replays && ((const FmReplay *)replays->pdata[0])->end == FM_REPLAY_TIMEOUT;
}

/*
 * Replays up to `count` inputs from `*next` on, and gives those that failed. It stops in about the
 * time that one input may hang, so that a patch which makes all of them hang is refused quickly.
 */
static GPtrArray *find_failing(const FmTrial *trial, const GPtrArray *inputs, guint *next,
                               guint count, bool leaks, FmRegressions *blame, FmDeadline deadline,
                               GError **error)
{
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (guint at = *next; at < inputs->len && batch->len < count; at++)
        g_ptr_array_add(batch, inputs->pdata[at]);
    FmBaseline *baseline = trial->baseline;
    double timeout = baseline->hangs ? GLANCE_SECONDS : baseline->timeout;
    FmReplayOptions options = {.together = true, .leaks = leaks, .timeout = timeout};
    FmDeadline stop =
        count == 1 ? deadline : MIN(deadline, fm_deadline_in(1.5 * baseline->timeout));
    g_autoptr(GPtrArray) replays = fm_replay_inputs(trial->target, batch, &options, stop, error);
    if (!replays)
        return NULL;
    GPtrArray *failing = g_ptr_array_new();
    FM_EACH(const FmReplay, replay, replays) {
        if (replay->end == FM_REPLAY_NOT_RUN)
            break;
        GBytes *input = inputs->pdata[(*next)++];
        if (replay->end == FM_REPLAY_TIMEOUT &&
            hangs_without_patch(baseline, input, timeout, deadline)) {
            baseline->hangs = true;
            blame->excused++;
        } else if (replay->end != FM_REPLAY_CLEAN) {
            g_ptr_array_add(failing, input);
        }
    }
    return failing;
}

bool fm_regressions_replay(FmTrial *trial, const GPtrArray *inputs, bool leaks,
                           FmRegressions *blame, FmDeadline deadline, GError **error)
{
    guint next = 0, count = FIRST_BATCH, most_excused = blame->excused + MOST_EXCUSED;
    while (next < inputs->len && !blame->complaint && blame->excused < most_excused) {
        if (fm_deadline_passed(deadline))
            return fm_baseline_out_of_time(error);
        guint first = next;
        g_autoptr(GPtrArray) failing =
            find_failing(trial, inputs, &next, count, leaks, blame, deadline, error);
        if (!failing || (failing->len > 0 && !judge_all(trial, failing, blame, deadline, error)))
            return false;
        blame->replayed += next - first;
        count = next == first ? 1 : MIN(count * BATCH_GROWTH, inputs->len);
    }
    return true;
}
