#include "patch/check/baseline.h"

#include "base/file.h"
#include "base/limits.h"
#include "patch/check/neighbours.h"
#include "triage/kind.h"

enum {
    MOST_SAMPLES = 300,
    MOST_CORPUS = 3000,
    MOST_CORPUS_BYTES = 64 * 1024 * 1024,
    ISOLATED_DIVISOR = 8, /* a process for each input costs that much more */
    EXPLORE_EXECUTIONS = 2000,
    EXPLORE_CRASHES = 150,
    /* An input counts as hanging with a patch only if it is this much slower than without. */
    SLOWDOWN = 4,
};

/* A burst ends after its executions, so that its result depends little on the machine's load. */
#define BURST_SHARE 0.1
#define BURST_LEAST_SECONDS 1.5
#define BURST_MOST_SECONDS 15.0

#define USUAL_TIMEOUT 2.0

FmBaseline *fm_baseline_new(FmBuild *build, FmStore *store, const FmPatcherOptions *options,
                            const FmFinding *finding)
{
    FmBaseline *baseline = g_new0(FmBaseline, 1);
    baseline->build = build;
    baseline->store = store;
    baseline->options = options;
    baseline->finding = fm_finding_copy(finding);
    baseline->other_bugs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) findings = fm_store_findings(store, NULL);
    for (guint at = 0; findings && at < findings->len; at++) {
        const FmFinding *other = g_ptr_array_index(findings, at);
        if (other->status != FM_STATUS_FIXED && !g_str_equal(other->id, finding->id))
            g_hash_table_add(baseline->other_bugs, g_strdup(other->crash.id));
    }
    return baseline;
}

void fm_baseline_free(FmBaseline *baseline)
{
    if (!baseline)
        return;
    fm_finding_free(baseline->finding);
    g_hash_table_unref(baseline->other_bugs);
    g_clear_pointer(&baseline->examiner, fm_examiner_free);
    g_clear_pointer(&baseline->target, fm_target_free);
    g_clear_pointer(&baseline->crash, fm_crash_free);
    g_clear_pointer(&baseline->explored, fm_burst_free);
    g_clear_pointer(&baseline->clean, g_ptr_array_unref);
    g_free(baseline);
}

bool fm_baseline_out_of_time(GError **error)
{
    return fm_fail(error, FM_ERROR_TIMEOUT, "the time ran out");
}

GPtrArray *fm_baseline_examine_one(FmExaminer *examiner, GBytes *input, double timeout,
                                   FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results = fm_examiner_run(examiner, inputs, timeout, deadline, error);
    if (!results)
        return NULL;
    const FmExamined *examined = g_ptr_array_index(results, 0);
    if (examined->end != FM_REPLAY_NOT_RUN)
        return g_ptr_array_ref(examined->crashes);
    fm_baseline_out_of_time(error);
    return NULL;
}

GPtrArray *fm_baseline_replay_all(const FmTarget *target, const GPtrArray *inputs,
                                  const FmReplayOptions *options, FmDeadline deadline,
                                  GError **error)
{
    g_autoptr(GPtrArray) replays = fm_replay_inputs(target, inputs, options, deadline, error);
    for (guint at = 0; replays && at < replays->len; at++) {
        const FmReplay *replay = g_ptr_array_index(replays, at);
        if (replay->end == FM_REPLAY_NOT_RUN) {
            fm_baseline_out_of_time(error);
            return NULL;
        }
    }
    return g_steal_pointer(&replays);
}

bool fm_baseline_reproduce(FmBaseline *baseline, FmDeadline deadline, GError **error)
{
    if (baseline->target)
        return true;
    const FmFinding *finding = baseline->finding;
    g_autoptr(FmTarget) target =
        fm_build_target(baseline->build, &finding->harness, FM_VARIANT_REPLAY, deadline, error);
    if (!target)
        return false;
    g_autoptr(FmExaminer) examiner = fm_examiner_new(target);
    g_autoptr(GPtrArray) crashes =
        fm_baseline_examine_one(examiner, finding->input, 0, deadline, error);
    if (!crashes)
        return false;
    const FmCrash *own = NULL;
    FM_EACH(const FmCrash, crash, crashes) {
        if (g_strcmp0(crash->id, finding->crash.id) == 0 ||
            (!own && !g_hash_table_contains(baseline->other_bugs, crash->id)))
            own = crash;
    }
    baseline->crash = own ? fm_crash_copy(own) : NULL;
    baseline->timeout = own && fm_kind_is_limit(own) ? FM_LIMIT_INPUT_SECONDS : USUAL_TIMEOUT;
    baseline->examiner = g_steal_pointer(&examiner);
    baseline->target = g_steal_pointer(&target);
    return true;
}

static guint scaled(const FmBaseline *baseline, guint most)
{
    return baseline->finding->harness.isolated ? most / ISOLATED_DIVISOR : most;
}

FmBurst *fm_baseline_fuzz(const FmBaseline *baseline, FmBuild *build, const FmBurstOptions *options,
                          FmDeadline deadline, GError **error)
{
    const FmHarness *harness = &baseline->finding->harness;
    FmVariant variant = harness->isolated ? FM_VARIANT_AFL : FM_VARIANT_LIBFUZZER;
    g_autoptr(FmTarget) target = fm_build_target(build, harness, variant, deadline, error);
    if (!target)
        return NULL;
    FmBurstOptions own = *options;
    own.max_executions = scaled(baseline, options->max_executions);
    double seconds =
        CLAMP(fm_deadline_left(deadline) * BURST_SHARE, BURST_LEAST_SECONDS, BURST_MOST_SECONDS);
    /* A busy machine may use up a short burst before the engine has started. */
    for (int stretch = 1; fm_deadline_left(deadline) >= seconds * stretch; stretch *= 3) {
        g_autoptr(FmBurst) burst =
            fm_burst_run(target, &own, fm_deadline_in(seconds * stretch), error);
        if (!burst || burst->executions > 0 || burst->crashes->len > 0 || stretch > 3)
            return g_steal_pointer(&burst);
    }
    fm_baseline_out_of_time(error);
    return NULL;
}

static GPtrArray *some_samples(const FmBaseline *baseline)
{
    const GPtrArray *all = baseline->options->samples;
    GPtrArray *samples = fm_inputs_new();
    for (guint at = 0; all && at < MIN(all->len, scaled(baseline, MOST_SAMPLES)); at++)
        g_ptr_array_add(samples, g_bytes_ref(g_ptr_array_index(all, at)));
    return samples;
}

bool fm_baseline_explore(FmBaseline *baseline, FmDeadline deadline, GError **error)
{
    if (baseline->explored)
        return true;
    g_autoptr(GPtrArray) seeds = fm_neighbours_mild(baseline->finding->input);
    FmBurstOptions options = {seeds, baseline->options->dictionary, EXPLORE_EXECUTIONS, 1,
                              EXPLORE_CRASHES};
    baseline->explored = fm_baseline_fuzz(baseline, baseline->build, &options, deadline, error);
    return baseline->explored != NULL;
}

static void add_stored_corpus(const FmBaseline *baseline, GPtrArray *inputs)
{
    g_autofree char *folder =
        fm_store_corpus_folder(baseline->store, baseline->finding->harness.name);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false);
    gsize bytes = 0;
    for (guint at = 0; at < MIN(names->len, scaled(baseline, MOST_CORPUS)); at++) {
        GBytes *input =
            fm_file_read_beneath(folder, g_ptr_array_index(names, at), FM_LIMIT_INPUT, NULL);
        if (!input)
            continue;
        g_ptr_array_add(inputs, input);
        if ((bytes += g_bytes_get_size(input)) > MOST_CORPUS_BYTES)
            return;
    }
}

bool fm_baseline_find_clean(FmBaseline *baseline, FmDeadline deadline, GError **error)
{
    if (baseline->clean)
        return true;
    if (!fm_baseline_explore(baseline, deadline, error))
        return false;
    g_autoptr(GPtrArray) inputs = some_samples(baseline);
    guint samples = inputs->len;
    g_autoptr(GPtrArray) mild = fm_neighbours_mild(baseline->finding->input);
    fm_inputs_add_all(inputs, mild);
    fm_inputs_add_all(inputs, baseline->explored->corpus);
    add_stored_corpus(baseline, inputs);

    FmReplayOptions options = {.together = true, .timeout = baseline->timeout / SLOWDOWN};
    g_autoptr(GPtrArray) replays =
        fm_baseline_replay_all(baseline->target, inputs, &options, deadline, error);
    if (!replays)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    baseline->clean = fm_inputs_new();
    for (guint at = 0; at < inputs->len; at++) {
        const FmReplay *replay = g_ptr_array_index(replays, at);
        GBytes *input = g_ptr_array_index(inputs, at);
        if (replay->end != FM_REPLAY_CLEAN || !g_hash_table_add(seen, input))
            continue;
        g_ptr_array_add(baseline->clean, g_bytes_ref(input));
        baseline->samples += at < samples;
    }
    return true;
}
