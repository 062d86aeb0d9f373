#include "campaign/lane.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "campaign/funnel.h"
#include "campaign/history.h"
#include "campaign/memory.h"
#include "coverage/coverage.h"
#include "seeds/inflate.h"
#include "seeds/seeds.h"

#define TICK_SECONDS 0.2
#define USUAL_MAX_LENGTH 4096
#define LONG_INPUT_FACTOR 16
#define SAMPLE_FILES 200
#define INFLATED_PER_SWEEP 12
#define THOROUGH_INFLATIONS 4
#define THOROUGH_SECONDS 2.5
#define SWEPT_INPUT_SECONDS 1.0
#define HISTORY_SECONDS 3.0

struct FmLane {
    FmBuild *build;
    FmStore *store;
    const FmCampaignOptions *options;
    FmHarness *harness;
    FmFunnel *funnel;
    FmTarget *sifter; /* the libFuzzer variant, which the corpus borrows */
    FmCorpus *corpus;
    guint measured; /* how far each has come through the corpus's history */
    guint swept;
    int inflations;
    int failure_count; /* atomic, as is the next */
    int has_failed;

    GMutex lock; /* for the rest */
    FmMemory *memory;
    FmDictionary *dictionary;
    FmDictionary *grown;
    GPtrArray *added_seeds;
};

FmLane *fm_lane_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options,
                    const FmHarness *harness, FmStanding *standing)
{
    FmLane *lane = g_new0(FmLane, 1);
    *lane = (FmLane){
        .build = build,
        .store = store,
        .options = options,
        .harness = fm_harness_copy(harness),
        .funnel = fm_funnel_new(),
        .memory = fm_memory_load(store, fm_build_project(build), harness),
        .dictionary = fm_dictionary_new(),
        .grown = fm_dictionary_new(),
        .added_seeds = fm_inputs_new(),
    };
    g_mutex_init(&lane->lock);
    if (lane->memory->tokens)
        fm_dictionary_parse(lane->grown, lane->memory->tokens, "the state", NULL);
    standing->rounds = lane->memory->rounds;
    standing->flat_rounds = lane->memory->flat_rounds;
    standing->percent = lane->memory->percent;
    return lane;
}

void fm_lane_free(FmLane *lane)
{
    g_ptr_array_unref(lane->added_seeds);
    fm_dictionary_free(lane->grown);
    fm_dictionary_free(lane->dictionary);
    fm_memory_free(lane->memory);
    fm_corpus_free(lane->corpus);
    g_clear_pointer(&lane->sifter, fm_target_free);
    fm_funnel_free(lane->funnel);
    fm_harness_free(lane->harness);
    g_mutex_clear(&lane->lock);
    g_free(lane);
}

/* They must not be stored where anybody can read them. */
static void save_triggers(FmLane *lane)
{
    FM_LOCK(&lane->lock);
    g_autofree char *key = g_strconcat(FM_NOTE_TRIGGERS, lane->harness->name, NULL);
    g_autofree char *before = fm_store_note(lane->store, key);
    g_auto(GStrv) words = g_strsplit(before ? before : "", " ", -1);
    g_autoptr(GPtrArray) names = fm_strings_new();
    for (char **word = words; *word; word++)
        fm_strings_add(names, *word, NULL);
    fm_corpus_update_triggers(lane->corpus, names);
    fm_strings_sort(names);
    g_autofree char *now = fm_strings_join(names, " ");
    fm_store_set_note(lane->store, key, *now ? now : NULL);
}

static void hand_over(FmLane *lane, const GPtrArray *failures)
{
    g_autoptr(GPtrArray) passed = fm_funnel_pass(lane->funnel, failures);
    if (passed->len == 0)
        return;
    FmDeadline deadline = fm_deadline_in(HISTORY_SECONDS);
    g_autoptr(FmTarget) target =
        fm_build_target(lane->build, lane->harness, FM_VARIANT_REPLAY, deadline, NULL);
    g_autoptr(GPtrArray) inputs = fm_history_choose(target, passed, deadline);
    g_atomic_int_set(&lane->has_failed, true);
    g_atomic_int_add(&lane->failure_count, (int)inputs->len);
    lane->options->on_failures(lane->harness, inputs, lane->options->data);
}

bool fm_lane_has_failed(FmLane *lane)
{
    return g_atomic_int_get(&lane->has_failed);
}

int fm_lane_take_failure_count(FmLane *lane)
{
    return (int)g_atomic_int_and((guint *)&lane->failure_count, 0);
}

/* Hands over the `inputs` that fault in the replay build. Returns how many were run. */
static guint replay(FmLane *lane, const GPtrArray *inputs, double seconds, FmDeadline deadline)
{
    g_autoptr(FmTarget) target =
        inputs->len ? fm_build_target(lane->build, lane->harness, FM_VARIANT_REPLAY, deadline, NULL)
                    : NULL;
    if (!target)
        return 0;
    const FmReplayOptions options = {
        .together = !target->isolated, .leaks = true, .timeout = SWEPT_INPUT_SECONDS};
    g_autoptr(GPtrArray) replays =
        fm_replay_inputs(target, inputs, &options, MIN(deadline, fm_deadline_in(seconds)), NULL);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    guint run = 0;
    for (guint i = 0; replays && i < replays->len; i++) {
        const FmReplay *result = replays->pdata[i];
        run += result->end != FM_REPLAY_NOT_RUN;
        fm_funnel_add_fault(failures, result, inputs->pdata[i]);
    }
    hand_over(lane, failures);
    return run;
}

/* Its own seeds and the plainest inputs, which are offered in every run. */
static GPtrArray *own_seeds(const FmHarness *harness)
{
    GPtrArray *seeds = fm_inputs_new();
    g_ptr_array_add(seeds, g_bytes_new_static("", 0));
    fm_sieve_add_starters(seeds);
    FM_EACH(const char, path, harness->seeds) {
        g_autoptr(GError) error = NULL;
        if (!fm_seeds_read(seeds, path, &error))
            fm_log_warn("harness %s goes without some seeds: %s", harness->name, error->message);
    }
    return seeds;
}

static bool offer_seeds(FmLane *lane, const GPtrArray *own, GPtrArray *failures, double seconds,
                        FmDeadline deadline, GError **error)
{
    /* A seed that added nothing before may reach the changed lines, or stand in for a lost file. */
    if (lane->options->changed->len > 0 || fm_corpus_figures(lane->corpus).saved == 0)
        g_array_set_size(lane->memory->seeds, 0);
    g_autoptr(GPtrArray) shared = fm_memory_new_seeds(lane->memory, lane->options->seeds);
    g_autoptr(GPtrArray) tried = fm_inputs_new();
    if (!fm_corpus_add_seeds(lane->corpus, own, NULL, failures,
                             MIN(deadline, fm_deadline_in(seconds)), error) ||
        !fm_corpus_add_seeds(lane->corpus, shared, tried, failures,
                             MIN(deadline, fm_deadline_in(seconds)), error))
        return false;
    fm_memory_add_seeds(lane->memory, tried);
    fm_log_debug("%s: offered %u shared seeds", lane->harness->name, shared->len);
    return true;
}

static void add_tokens(FmDictionary *dictionary, const FmDictionary *more)
{
    g_autofree char *text = fm_dictionary_print(more);
    fm_dictionary_parse(dictionary, text, "a dictionary", NULL);
}

/* The most telling tokens come first, since a dictionary is bounded. */
static void fill_dictionary(FmLane *lane)
{
    g_autoptr(GPtrArray) sample = fm_corpus_sample(lane->corpus, SAMPLE_FILES);
    const char *format = fm_seeds_recognise(sample, fm_build_project(lane->build));
    FM_LOCK(&lane->lock);
    FM_EACH(const char, path, lane->harness->dictionaries) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) text = fm_file_read(path, FM_LIMIT_DICTIONARY, &error);
        if (!text ||
            !fm_dictionary_parse(lane->dictionary, g_bytes_get_data(text, NULL), path, &error))
            fm_log_warn("harness %s goes without a dictionary: %s", lane->harness->name,
                        error->message);
    }
    add_tokens(lane->dictionary, lane->grown);
    add_tokens(lane->dictionary, lane->options->dictionary);
    if (format)
        fm_dictionary_add_format(lane->dictionary, format);
    fm_log_debug("%s: %u tokens, format %s", lane->harness->name,
                 fm_dictionary_size(lane->dictionary), format ? format : "unknown");
}

bool fm_lane_open(FmLane *lane, double corpus_seconds, double seconds, FmDeadline deadline,
                  GError **error)
{
    g_autoptr(GPtrArray) own = own_seeds(lane->harness);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autofree char *folder = fm_store_corpus_folder(lane->store, lane->harness->name);
    lane->sifter =
        fm_build_target(lane->build, lane->harness, FM_VARIANT_LIBFUZZER, deadline, error);
    bool opened = lane->sifter && (lane->corpus = fm_corpus_new(lane->sifter, folder, error)) &&
                  fm_corpus_minimise(lane->corpus, fm_allowance_usual(), failures,
                                     MIN(deadline, fm_deadline_in(corpus_seconds)), error) &&
                  offer_seeds(lane, own, failures, seconds, deadline, error);
    hand_over(lane, failures);
    if (lane->corpus)
        save_triggers(lane);
    if (opened) {
        fill_dictionary(lane);
    } else {
        /* No engine will run, but a seed that crashes is a finding all the same. */
        fm_inputs_add_all(own, lane->options->seeds);
        replay(lane, own, seconds, deadline);
    }
    return opened;
}

bool fm_lane_try_seeds(FmLane *lane, FmDeadline deadline, GError **error)
{
    g_mutex_lock(&lane->lock);
    g_autoptr(GPtrArray) seeds = lane->added_seeds;
    lane->added_seeds = fm_inputs_new();
    g_mutex_unlock(&lane->lock);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    bool added = fm_corpus_add_seeds(lane->corpus, seeds, NULL, failures, deadline, error);
    hand_over(lane, failures);
    return added;
}

/* Not by the longest file, or each slice of long inputs would slow down all that follow. */
static int max_length(const FmLane *lane, const FmSlice *slice, const FmCorpusFigures *figures)
{
    if (lane->harness->max_length > 0)
        return MIN(lane->harness->max_length, FM_ENGINE_LONGEST_INPUT);
    int usual = CLAMP(2 * figures->usual_size, USUAL_MAX_LENGTH, FM_ENGINE_LONGEST_INPUT);
    int length = slice->long_inputs ? MAX(usual * LONG_INPUT_FACTOR, figures->longest) : usual;
    return MIN(length, FM_ENGINE_LONGEST_INPUT);
}

static FmEngine *start_engine(FmLane *lane, const FmTarget *target, const FmSlice *slice,
                              const char *seeds, GError **error)
{
    g_mutex_lock(&lane->lock);
    g_autofree char *dictionary = fm_dictionary_print(lane->dictionary);
    g_mutex_unlock(&lane->lock);
    g_autofree char *mutators = fm_strings_join(lane->options->mutators, ",");
    FmCorpusFigures figures = fm_corpus_figures(lane->corpus);
    const FmEngineOptions options = {
        .kind = slice->engine,
        .seeds = seeds,
        .dictionary = dictionary,
        .mutators = mutators,
        .allowance = fm_funnel_allowance(lane->funnel),
        .usual_ms = figures.slowest_ms,
        .max_length = max_length(lane, slice, &figures),
        .compare_values = slice->compare_values,
    };
    return fm_engine_start(target, &options, error);
}

/* Hands over what failed and tells of the executions since `*told`. Returns whether to go on. */
static bool look(FmLane *lane, FmEngine *engine, const FmSlice *slice, guint64 *told)
{
    g_autoptr(GPtrArray) failures = fm_engine_take_failures(engine);
    hand_over(lane, failures);
    guint64 executions = CLAMP(fm_engine_status(engine).executions, *told, *told + G_MAXUINT32);
    gint64 more = (gint64)(executions - *told);
    *told = executions;
    return slice->tick(more, slice->data);
}

static bool run_engine(FmLane *lane, FmEngine *engine, const FmSlice *slice, FmSliceResult *result,
                       GError **error)
{
    FmDeadline start = fm_deadline_in(0), end = fm_deadline_in(slice->seconds);
    guint64 told = 0;
    /* On a busy machine, or with a slow start, it gets the time to run at least something. */
    while (!fm_engine_wait(engine, fm_deadline_in(TICK_SECONDS)) &&
           look(lane, engine, slice, &told) && (told == 0 || !fm_deadline_passed(end)))
        continue;
    bool stopped = fm_engine_stop(engine, error);
    look(lane, engine, slice, &told);
    result->executions = told;
    result->seconds = fm_seconds_since(start);
    result->cpu_seconds = fm_engine_cpu_seconds(engine);
    g_autoptr(GPtrArray) called = fm_engine_mutators_called(engine);
    g_autofree char *mutators = fm_strings_join(called, " ");
    fm_log_debug("%s: %s ran %" G_GUINT64_FORMAT " inputs in %.1f s (%.1f s of CPU); mutators: %s",
                 lane->harness->name, fm_engine_names[slice->engine], told, result->seconds,
                 result->cpu_seconds, mutators);
    return stopped;
}

bool fm_lane_fuzz(FmLane *lane, const FmSlice *slice, FmSliceResult *result, FmDeadline deadline,
                  GError **error)
{
    *result = (FmSliceResult){0};
    g_autoptr(FmTarget) afl = NULL;
    if (slice->engine == FM_ENGINE_AFL &&
        !(afl = fm_build_target(lane->build, lane->harness, FM_VARIANT_AFL, deadline, error))) {
        result->engine_failed = true;
        return false;
    }
    if (!fm_lane_try_seeds(lane, deadline, error))
        return false;
    g_autoptr(FmScratch) seeds = fm_corpus_lend(lane->corpus, error);
    g_autoptr(FmEngine) engine =
        seeds ? start_engine(lane, afl ? afl : lane->sifter, slice, seeds, error) : NULL;
    if (!engine)
        return false;
    result->engine_failed = !run_engine(lane, engine, slice, result, error);

    g_autoptr(GPtrArray) finds = fm_engine_finds(engine);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    bool saved = fm_corpus_add_finds(lane->corpus, finds, &result->gain, failures, deadline,
                                     result->engine_failed ? NULL : error);
    hand_over(lane, failures);
    save_triggers(lane);
    fm_log_debug("%s: kept %d of %u finds, with %d new edges", lane->harness->name,
                 result->gain.kept, finds->len, result->gain.edges);
    return saved && !result->engine_failed;
}

FmCoverage *fm_lane_measure(FmLane *lane, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) paths = fm_corpus_history(lane->corpus, lane->measured);
    if (paths->len == 0 && lane->measured > 0)
        return fm_coverage_new();
    g_autoptr(FmTarget) target =
        fm_build_target(lane->build, lane->harness, FM_VARIANT_COVERAGE, deadline, error);
    FmCoverage *coverage = target ? fm_coverage_measure(target, paths, deadline, error) : NULL;
    if (!coverage)
        return NULL;
    lane->measured += paths->len;
    fm_coverage_exclude(coverage, lane->options->exclude_paths);
    return coverage;
}

FmCoverage *fm_lane_measure_no_input(FmLane *lane, FmDeadline deadline)
{
    g_autoptr(FmTarget) target =
        fm_build_target(lane->build, lane->harness, FM_VARIANT_COVERAGE, deadline, NULL);
    g_autoptr(FmScratch) folder =
        target ? fm_folder_make_unique(target->scratch, "empty", NULL) : NULL;
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    g_autofree char *path = folder ? fm_file_store(folder, nothing, NULL) : NULL;
    g_autoptr(GPtrArray) paths = fm_strings_new();
    fm_strings_add(paths, path, NULL);
    return path ? fm_coverage_measure(target, paths, deadline, NULL) : NULL;
}

void fm_lane_sweep(FmLane *lane, double seconds, bool inflate, FmDeadline deadline)
{
    g_autoptr(GPtrArray) paths = fm_corpus_history(lane->corpus, lane->swept);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    gsize room = 16 * FM_MIB;
    FM_EACH(const char, path, paths) {
        GBytes *input = fm_file_read(path, room, NULL);
        if (!input)
            break;
        room -= g_bytes_get_size(input);
        g_ptr_array_add(inputs, input);
    }
    lane->swept += replay(lane, inputs, seconds, deadline);
    if (!inflate || lane->harness->max_length > 0 || fm_deadline_passed(deadline))
        return;
    g_autoptr(GPtrArray) sample = fm_corpus_sample(lane->corpus, SAMPLE_FILES);
    g_autoptr(GPtrArray) inflated = fm_seeds_inflate(sample, INFLATED_PER_SWEEP, g_random_int());
    /* A megabyte of nesting takes longer than a short round's sweep, and seldom needs many tries.
     */
    replay(lane, inflated,
           lane->inflations++ < THOROUGH_INFLATIONS ? MAX(seconds, THOROUGH_SECONDS) : seconds,
           deadline);
}

void fm_lane_minimise(FmLane *lane, FmDeadline deadline)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GError) error = NULL;
    if (!fm_corpus_minimise(lane->corpus, fm_funnel_allowance(lane->funnel), failures, deadline,
                            &error))
        fm_log_warn("the corpus of %s was not minimised: %s", lane->harness->name, error->message);
    hand_over(lane, failures);
}

void fm_lane_prune(FmLane *lane, FmDeadline deadline)
{
    fm_corpus_prune(lane->corpus, deadline);
}

void fm_lane_remember(FmLane *lane, const FmStanding *standing)
{
    save_triggers(lane);
    FM_LOCK(&lane->lock);
    FmMemory *memory = lane->memory;
    memory->rounds = standing->rounds;
    memory->flat_rounds = standing->flat_rounds;
    memory->percent = standing->percent;
    g_free(memory->tokens);
    memory->tokens = fm_dictionary_print(lane->grown);
    fm_memory_save(lane->store, lane->harness->name, memory);
}

void fm_lane_add_seed(FmLane *lane, GBytes *seed)
{
    FM_LOCK(&lane->lock);
    g_ptr_array_add(lane->added_seeds, g_bytes_ref(seed));
}

bool fm_lane_add_token(FmLane *lane, GBytes *token)
{
    FM_LOCK(&lane->lock);
    gsize size;
    const void *data = g_bytes_get_data(token, &size);
    fm_dictionary_add(lane->dictionary, data, size);
    return fm_dictionary_add(lane->grown, data, size);
}

GPtrArray *fm_lane_sample(FmLane *lane, guint count)
{
    return fm_corpus_sample(lane->corpus, count);
}

FmCorpusFigures fm_lane_figures(FmLane *lane)
{
    return fm_corpus_figures(lane->corpus);
}
