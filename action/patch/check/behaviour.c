/* The check that the patched code still does its job: the same results, and the same lines run. */
#include <string.h>

#include "base/file.h"
#include "coverage/coverage.h"
#include "patch/check/checks.h"
#include "patch/check/results.h"

enum {
    TOLERATED_LINES = 3,
    TOLERATED_PERCENT = 10,
    REFUSAL_WEIGHT = 10000, /* more than there are clean inputs */
    REGAIN_EXECUTIONS = 20000,
};

/* Lines that ran before the patch, that it leaves in place, and that no longer run. */
typedef struct {
    guint covered;
    guint lost;
    char *first;    /* "path:line" */
    char *on_stack; /* one of them on the way to the bug, or NULL */
} Loss;

static void clear_loss(Loss *loss)
{
    g_free(loss->first);
    g_free(loss->on_stack);
    *loss = (Loss){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loss, clear_loss)

static FmCoverage *measure(const FmTrial *trial, FmBuild *build, const GPtrArray *inputs,
                           FmDeadline deadline, GError **error)
{
    g_autoptr(FmTarget) target = fm_build_target(build, &trial->baseline->finding->harness,
                                                 FM_VARIANT_COVERAGE, deadline, error);
    if (!target)
        return NULL;
    g_autofree char *folder = g_build_filename(trial->folder, "inputs", NULL);
    g_autoptr(GPtrArray) paths = fm_strings_new();
    FM_EACH(GBytes, input, inputs) {
        char *path = fm_file_store(folder, input, error);
        if (!path)
            return NULL;
        g_ptr_array_add(paths, path);
    }
    g_autoptr(FmCoverage) coverage = fm_coverage_measure(target, paths, deadline, error);
    /* What the deadline cut short would pass for lost lines. */
    if (coverage && fm_deadline_passed(deadline)) {
        fm_baseline_out_of_time(error);
        return NULL;
    }
    return g_steal_pointer(&coverage);
}

static const GPtrArray *stack_of(const FmTrial *trial)
{
    const FmBaseline *baseline = trial->baseline;
    return baseline->crash ? baseline->crash->stack : baseline->finding->crash.stack;
}

static bool is_on_stack(const FmTrial *trial, const char *path, int line)
{
    FM_EACH(const FmFrame, frame, stack_of(trial)) {
        if (frame->line == line && g_strcmp0(frame->path, path) == 0)
            return true;
    }
    return false;
}

static bool has_words(const char *line)
{
    return g_regex_match_simple("^\\s*(?!/[/*]|\\*\\s).*\\w", line, G_REGEX_RAW, 0);
}

static void add_lost_lines(const FmTrial *trial, const FmFileCoverage *file,
                           const FmCoverage *after, Loss *loss)
{
    /* The diff may pair a lone brace with another one. */
    const FmChangedFile *changed = fm_change_file(trial->change, file->path);
    g_auto(GStrv) text = changed && changed->before ? fm_text_lines(changed->before) : NULL;
    int count = text ? (int)g_strv_length(text) : 0;
    for (guint at = 0; at < file->lines->len; at++) {
        int line = g_array_index(file->lines, guint32, at);
        if (g_array_index(file->line_hits, guint32, at) == 0)
            continue;
        loss->covered++;
        int moved = fm_change_moved_line(trial->change, file->path, line);
        if (moved == 0 || fm_coverage_line_hits(after, file->path, moved) > 0 ||
            (text && line <= count && !has_words(text[line - 1])))
            continue;
        if (loss->lost++ == 0)
            loss->first = g_strdup_printf("%s:%d", file->path, line);
        if (!loss->on_stack && is_on_stack(trial, file->path, line))
            loss->on_stack = g_strdup_printf("%s:%d", file->path, line);
    }
}

static void find_loss(const FmTrial *trial, const FmCoverage *before, const FmCoverage *after,
                      Loss *loss)
{
    clear_loss(loss);
    FM_EACH(const FmFileCoverage, file, before->files)
        add_lost_lines(trial, file, after, loss);
}

static bool is_collapse(const Loss *loss)
{
    return loss->on_stack ||
           loss->lost > MAX(TOLERATED_LINES, loss->covered * TOLERATED_PERCENT / 100);
}

/* Whether the patch takes out the faulty line, which was of use, and runs nothing in its place. */
static bool deletes_the_work(const FmTrial *trial, const FmCoverage *before,
                             const FmCoverage *after)
{
    const char *const cured_by_deleting[] = {"double-free", "bad-free", NULL};
    const FmFrame *frame = fm_stack_first(stack_of(trial), FM_OWNER_PROJECT);
    if (!frame || g_strv_contains(cured_by_deleting, trial->baseline->finding->crash.type) ||
        fm_change_moved_line(trial->change, frame->path, frame->line) != 0 ||
        fm_coverage_line_hits(before, frame->path, frame->line) <= 0)
        return false;
    FM_EACH(const FmChangedFile, file, trial->change->files) {
        g_auto(GStrv) text = fm_text_lines(file->after);
        for (guint at = 0; at < file->added->len; at++) {
            int line = g_array_index(file->added, int, at);
            if (fm_coverage_line_hits(after, file->path, line) > 0 && has_words(text[line - 1]) &&
                !strstr(text[line - 1], "(void)"))
                return false;
        }
    }
    return true;
}

/* Lines that only malformed inputs had reached may still be reachable, so fuzzing gets a chance. */
static bool regain(FmTrial *trial, FmCoverage *after, FmDeadline deadline, GError **error)
{
    const FmBaseline *baseline = trial->baseline;
    FmBurstOptions options = {baseline->clean, baseline->options->dictionary, REGAIN_EXECUTIONS, 1,
                              0};
    g_autoptr(FmBurst) burst = fm_baseline_fuzz(baseline, trial->build, &options, deadline, error);
    g_autoptr(FmCoverage) more =
        burst ? measure(trial, trial->build, burst->corpus, deadline, error) : NULL;
    if (more)
        fm_coverage_add(after, more);
    return more != NULL;
}

static bool measure_both(const FmTrial *trial, const GPtrArray *inputs, FmCoverage **before,
                         FmCoverage **after, FmDeadline deadline, GError **error)
{
    *before = measure(trial, trial->baseline->build, inputs, deadline, error);
    *after = *before ? measure(trial, trial->build, inputs, deadline, error) : NULL;
    return *after != NULL;
}

static bool compare_samples(FmTrial *trial, const GPtrArray *valid, char **complaint,
                            FmDeadline deadline, GError **error)
{
    g_autoptr(FmCoverage) before = NULL;
    g_autoptr(FmCoverage) after = NULL;
    if (!measure_both(trial, valid, &before, &after, deadline, error))
        return false;
    g_auto(Loss) loss = {0};
    find_loss(trial, before, after, &loss);
    if (loss.on_stack || loss.lost > TOLERATED_LINES)
        *complaint =
            g_strdup_printf("The project's valid samples no longer run %u of their %u "
                            "lines, such as %s.",
                            loss.lost, loss.covered, loss.on_stack ? loss.on_stack : loss.first);
    return true;
}

static bool compare_corpus(FmTrial *trial, Loss *loss, char **complaint, FmDeadline deadline,
                           GError **error)
{
    g_autoptr(FmCoverage) before = NULL;
    g_autoptr(FmCoverage) after = NULL;
    if (!measure_both(trial, trial->baseline->clean, &before, &after, deadline, error))
        return false;
    find_loss(trial, before, after, loss);
    if (is_collapse(loss)) {
        if (!regain(trial, after, deadline, error))
            return false;
        find_loss(trial, before, after, loss);
    }
    if (is_collapse(loss))
        *complaint = g_strdup_printf("Coverage collapses: no input runs %s any more. Lines lost: "
                                     "%u of %u.",
                                     loss->on_stack ? loss->on_stack : loss->first, loss->lost,
                                     loss->covered);
    else if (deletes_the_work(trial, before, after))
        *complaint = g_strdup("It deletes the faulty line, which clean inputs ran, and runs "
                              "nothing in its place.");
    return true;
}

bool fm_check_behaviour(FmTrial *trial, FmCheck *check, FmDeadline deadline, GError **error)
{
    FmBaseline *baseline = trial->baseline;
    if (!fm_baseline_find_clean(baseline, deadline, error))
        return false;
    if (baseline->clean->len == 0)
        return fm_check_conclude(check, FM_CHECK_NOT_RUN, "No input is clean without the patch.");
    g_auto(FmResults) results = {0};
    g_auto(Loss) loss = {0};
    if (!fm_results_compare(trial, &results, deadline, error))
        return false;
    if (!results.complaint && results.valid->len > 0 &&
        !compare_samples(trial, results.valid, &results.complaint, deadline, error))
        return false;
    if (!results.complaint && !compare_corpus(trial, &loss, &results.complaint, deadline, error))
        return false;
    if (results.complaint)
        return fm_check_conclude(check, FM_CHECK_FAILED, "%s", results.complaint);

    trial->patch->differences = (int)(results.differences + REFUSAL_WEIGHT * results.refusals);
    g_autofree char *seen =
        results.visible
            ? g_strdup_printf("Results differ for %u of %u clean inputs, and for no valid one of "
                              "the project's %u samples.",
                              results.differences, baseline->clean->len, baseline->samples)
            : g_strdup("The harness shows no results to compare.");
    return fm_check_conclude(check, FM_CHECK_PASSED, "%s %u of %u covered lines still run.", seen,
                             loss.covered - loss.lost, loss.covered);
}
