/*
 * Most changes alter some result on purpose: a feature takes more inputs, and a fix refuses more.
 * So an input counts only if the base took it, and the head either takes it with other results, or
 * refuses it though it is one of the project's own samples.
 */
#include "findings/differential.h"

#include <string.h>

#include "base/file.h"
#include "base/lock.h"
#include "coverage/coverage.h"
#include "findings/dedup.h"
#include "fuzz/merger.h"
#include "oracle/equivalence.h"
#include "patch/check/observer.h"

enum {
    MOST_SAMPLES = 200,
    MOST_FILES = 600,
    MOST_TRIED = 3,
    LARGEST_INPUT = 64 << 10,
};

#define INPUT_SECONDS 0.5

typedef struct {
    FmFindings *tracked;
    FmBaseBuild *base;
    const FmComparison *comparison;
    const FmHarness *harness;
    const FmHarness *observer;
    FmDeadline deadline;
} Differential;

/* The junk comes first, so that a deadline cannot cut it off. */
static GPtrArray *list_inputs(const Differential *differential, guint *samples)
{
    GPtrArray *inputs = fm_observer_junk();
    FM_EACH(GBytes, sample, differential->comparison->samples)
        if (inputs->len < MOST_SAMPLES && g_bytes_get_size(sample) <= LARGEST_INPUT)
            g_ptr_array_add(inputs, g_bytes_ref(sample));
    *samples = inputs->len;
    g_autofree char *folder =
        fm_store_corpus_folder(differential->tracked->store, differential->harness->name);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false), corpus = fm_inputs_new();
    for (guint i = 0; i < MIN(names->len, MOST_FILES); i++) {
        GBytes *input = fm_file_read_beneath(folder, names->pdata[i], LARGEST_INPUT, NULL);
        if (input)
            g_ptr_array_add(corpus, input);
    }
    fm_merger_sort(corpus);
    fm_inputs_add_all(inputs, corpus);
    return inputs;
}

static GPtrArray *observe(const Differential *differential, FmBuild *build, const GPtrArray *inputs,
                          bool together)
{
    g_autoptr(FmTarget) target = fm_build_target(build, differential->observer, FM_VARIANT_REPLAY,
                                                 differential->deadline, NULL);
    const FmReplayOptions options = {.together = together && !differential->observer->isolated,
                                     .keep_output = true,
                                     .timeout = INPUT_SECONDS};
    return target ? fm_replay_inputs(target, inputs, &options,
                                     fm_deadline_share(differential->deadline, 0.3), NULL)
                  : NULL;
}

static bool differs(const FmReplay *before, const FmReplay *after)
{
    return before->end == FM_REPLAY_CLEAN && after->end == FM_REPLAY_CLEAN && before->output &&
           strlen(before->output) < FM_EQUIVALENCE_LONGEST_OUTPUT &&
           g_strcmp0(before->output, after->output) != 0;
}

/* The first changed line that the input runs. It borrows its texts, and has no path where none. */
static FmFrame locate(const Differential *differential, GBytes *input)
{
    g_autoptr(FmTarget) target =
        fm_build_target(differential->tracked->build, differential->harness, FM_VARIANT_COVERAGE,
                        differential->deadline, NULL);
    g_autoptr(FmCoverage) coverage =
        target ? fm_coverage_measure_one(target, input, differential->deadline) : NULL;
    FM_EACH(const FmLines, file, differential->comparison->changed) {
        for (guint i = 0; coverage && i < file->lines->len; i++) {
            int line = (int)g_array_index(file->lines, guint32, i);
            if (fm_coverage_line_hits(coverage, file->path, line) <= 0)
                continue;
            FM_EACH(const FmFunction, function, differential->comparison->functions)
                if (function->line <= line && line <= function->end_line &&
                    g_strcmp0(function->path, file->path) == 0)
                    return (FmFrame){function->name, file->path, line};
        }
    }
    return (FmFrame){0};
}

/* A harness that fails for the input on the head alone. Its results must repeat on both sides. */
static FmHarness *confirm(const Differential *differential, GBytes *input)
{
    g_autoptr(GPtrArray) twice = g_ptr_array_new();
    g_ptr_array_add(twice, input);
    g_ptr_array_add(twice, input);
    g_autoptr(GPtrArray) before =
        observe(differential, fm_base_build_get(differential->base), twice, false);
    g_autoptr(GPtrArray) after = observe(differential, differential->tracked->build, twice, false);
    if (!before || !after || !differs(before->pdata[0], after->pdata[0]) ||
        !fm_observer_same(before->pdata[0], before->pdata[1]) ||
        !fm_observer_same(after->pdata[0], after->pdata[1]))
        return NULL;
    FmFrame place = locate(differential, input);
    g_autofree char *difference = fm_observer_difference(before->pdata[0], after->pdata[0]);
    return place.path ? fm_equivalence_expect(differential->observer, input,
                                              ((const FmReplay *)before->pdata[0])->output,
                                              difference, &place)
                      : NULL;
}

static bool file(const Differential *differential, const FmHarness *harness, GBytes *input,
                 GError **error)
{
    FmFindings *tracked = differential->tracked;
    FmDeadline deadline = differential->deadline;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    FmExaminer *examiner = fm_examiners_get(tracked->examiners, harness, deadline, NULL);
    g_autoptr(GPtrArray) results =
        examiner ? fm_examiner_run(examiner, inputs, 0, deadline, NULL) : NULL;
    if (!results)
        return true;
    FM_LOCK(&tracked->lock);
    g_autoptr(FmDedup) dedup = fm_dedup_open(tracked, harness, examiner, deadline, error);
    return dedup && fm_dedup_add(dedup, input, results->pdata[0], error);
}

bool fm_differential_run(FmFindings *tracked, FmBaseBuild *base, const FmComparison *comparison,
                         FmDeadline deadline, GError **error)
{
    const FmHarness *harness = comparison->reaching;
    if (fm_base_build_callers_changed(base, harness))
        return true;
    g_autoptr(FmHarness) observer = fm_observer_harness(tracked->build, harness, deadline);
    Differential differential = {tracked, base, comparison, harness, observer ?: harness, deadline};
    guint samples;
    g_autoptr(GPtrArray) inputs = list_inputs(&differential, &samples);
    g_autoptr(GPtrArray) before = observe(&differential, fm_base_build_get(base), inputs, true);
    g_autoptr(GPtrArray) after =
        before ? observe(&differential, tracked->build, inputs, true) : NULL;
    g_autoptr(GPtrArray) refusals = fm_strings_new();
    for (guint i = 0, tried = 0; after && i < inputs->len && tried < MOST_TRIED; i++) {
        g_autofree char *was = fm_observer_outline(before->pdata[i]);
        g_autofree char *is = fm_observer_outline(after->pdata[i]);
        if (i < FM_OBSERVER_JUNK)
            fm_strings_add(refusals, was, is, NULL);
        if (fm_strings_contain(refusals, was) || (i >= samples && !g_str_equal(was, is)) ||
            !differs(before->pdata[i], after->pdata[i]))
            continue;
        tried++;
        g_autoptr(FmHarness) checked = confirm(&differential, inputs->pdata[i]);
        if (checked)
            return file(&differential, checked, inputs->pdata[i], error);
    }
    return true;
}
