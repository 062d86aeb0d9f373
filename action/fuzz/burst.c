#include "fuzz/burst.h"

#include "base/text.h"
#include "fuzz/engine.h"
#include "fuzz/merger.h"

enum {
    LEAST_MAX_LENGTH = 4096,
    SLOWEST_SEED_MS = 50
};

/* The share of the time after which each step gives way to the next. */
static const double SEEDS_SHARE = 0.5, ENGINE_SHARE = 0.9;
static const double LOOK_SECONDS = 0.05;

void fm_burst_free(FmBurst *burst)
{
    if (!burst)
        return;
    g_ptr_array_unref(burst->corpus);
    g_ptr_array_unref(burst->crashes);
    g_free(burst);
}

static void add_crashes(FmBurst *burst, const GPtrArray *failures)
{
    FM_EACH(const FmFailure, failure, failures) {
        if (!g_str_has_prefix(failure->name, FM_FAILURE_UNDEFINED))
            g_ptr_array_add(burst->crashes, g_bytes_ref(failure->input));
    }
}

/* Adds to the corpus the `inputs` that the merger lets through, and all where there is no merger.
 */
static bool keep_useful(FmBurst *burst, FmMerger *merger, GPtrArray *inputs,
                        FmMergeVerdict unmerged, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GArray) results = NULL;
    if (merger &&
        !(results = fm_merger_run(merger, inputs, fm_allowance_usual(), failures, deadline, error)))
        return false;
    add_crashes(burst, failures);
    for (guint i = 0; i < inputs->len; i++) {
        FmMergeVerdict verdict =
            results ? g_array_index(results, FmMerged, i).verdict : FM_MERGE_USEFUL;
        burst->executions += results && verdict != FM_MERGE_NOT_RUN;
        if (verdict == FM_MERGE_NOT_RUN)
            verdict = unmerged;
        if (verdict == FM_MERGE_USEFUL && g_bytes_get_size(inputs->pdata[i]) > 0)
            g_ptr_array_add(burst->corpus, g_bytes_ref(inputs->pdata[i]));
    }
    return true;
}

static GPtrArray *run_engine(FmBurst *burst, const FmTarget *target, const FmBurstOptions *options,
                             FmDeadline deadline, GError **error)
{
    g_autoptr(FmScratch) seeds = fm_folder_make_unique(target->scratch, "seeds", error);
    if (!seeds)
        return NULL;
    gsize longest = LEAST_MAX_LENGTH;
    FM_EACH(GBytes, seed, burst->corpus) {
        g_autofree char *path = fm_file_store(seeds, seed, error);
        if (!path)
            return NULL;
        longest = MAX(longest, g_bytes_get_size(seed));
    }
    FmAllowance allowance = fm_allowance_usual();
    allowance.usual_ms = SLOWEST_SEED_MS;
    const FmEngineOptions engine_options = {
        .kind = target->isolated ? FM_ENGINE_AFL : FM_ENGINE_LIBFUZZER,
        .seeds = seeds,
        .dictionary = options->dictionary,
        .allowance = allowance,
        .max_length = MIN(longest, FM_ENGINE_LONGEST_INPUT),
        .max_executions =
            options->max_executions ? options->max_executions + burst->corpus->len : 0,
        .random_seed = options->random_seed,
    };
    g_autoptr(FmEngine) engine = fm_engine_start(target, &engine_options, error);
    if (!engine)
        return NULL;
    while (!fm_engine_wait(engine, MIN(deadline, fm_deadline_in(LOOK_SECONDS))) &&
           !fm_deadline_passed(deadline) &&
           (!options->max_crashes || fm_engine_status(engine).crashes < options->max_crashes))
        continue;
    g_autoptr(GError) trouble = NULL;
    fm_engine_stop(engine, &trouble);
    g_autoptr(GPtrArray) failures = fm_engine_take_failures(engine);
    add_crashes(burst, failures);
    burst->executions += (gint64)MIN(fm_engine_status(engine).executions, G_MAXINT64 / 2);
    if (trouble && burst->executions == 0) {
        g_propagate_error(error, g_steal_pointer(&trouble));
        return NULL;
    }
    return fm_engine_finds(engine);
}

FmBurst *fm_burst_run(const FmTarget *target, const FmBurstOptions *options, FmDeadline deadline,
                      GError **error)
{
    g_autoptr(FmBurst) burst = g_new0(FmBurst, 1);
    burst->corpus = fm_inputs_new();
    burst->crashes = fm_inputs_new();
    g_autoptr(FmMerger) merger = NULL;
    if (!target->isolated && !(merger = fm_merger_new(target, error)))
        return NULL;

    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    for (guint i = 0; options->seeds && i < options->seeds->len; i++)
        g_ptr_array_add(seeds, g_bytes_ref(options->seeds->pdata[i]));
    fm_merger_add_starters(seeds);
    FmDeadline seeds_end = fm_deadline_share(deadline, SEEDS_SHARE);
    if (!keep_useful(burst, merger, seeds, FM_MERGE_REDUNDANT, seeds_end, error))
        return NULL;

    g_autoptr(GPtrArray) finds =
        run_engine(burst, target, options, fm_deadline_share(deadline, ENGINE_SHARE), error);
    if (!finds)
        return NULL;
    fm_merger_sort(finds);
    if (!keep_useful(burst, merger, finds, FM_MERGE_USEFUL, deadline, error))
        return NULL;
    return g_steal_pointer(&burst);
}
