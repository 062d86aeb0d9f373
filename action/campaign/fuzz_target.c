#include "campaign/fuzz_target.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "campaign/fuzz_target_state.h"
#include "campaign/history.h"
#include "coverage/coverage.h"
#include "fuzz/loop.h"
#include "prog/trailer.h"
#include "seeds/seeds.h"

#define TRIMMED_FILES 100
#define SHORTEST_PART 128
#define LOOP_SAMPLES 24
#define LOOP_SECONDS 2.0
#define MOST_ARTEFACTS 3
#define LINKING_SECONDS 20.0

FmFuzzTarget *fm_fuzz_target_new(FmBuild *build, FmStore *store, const FmCampaignOptions *options,
                                 const FmHarness *harness, FmTargetStats *stats)
{
    FmFuzzTarget *fuzz_target = g_new0(FmFuzzTarget, 1);
    *fuzz_target = (FmFuzzTarget){
        .build = build,
        .store = store,
        .options = options,
        .harness = fm_harness_copy(harness),
        .quota = fm_quota_new(),
        .memory = fm_memory_load(store, fm_build_project(build), harness),
        .dictionary = fm_dictionary_new(),
        .grown = fm_dictionary_new(),
        .added_seeds = fm_inputs_new(),
        .patterns = fm_inputs_new(),
        .unshared = fm_inputs_new(),
        .unwalked = fm_inputs_new(),
    };
    g_mutex_init(&fuzz_target->lock);
    if (fuzz_target->memory->tokens)
        fm_dictionary_parse(fuzz_target->grown, fuzz_target->memory->tokens, "the state", NULL);
    stats->is_program = harness->origin == FM_ORIGIN_PROGRAM;
    stats->rounds = fuzz_target->memory->rounds;
    stats->flat_rounds = fuzz_target->memory->flat_rounds;
    stats->percent = fuzz_target->memory->percent;
    return fuzz_target;
}

void fm_fuzz_target_free(FmFuzzTarget *fuzz_target)
{
    g_ptr_array_unref(fuzz_target->added_seeds);
    g_ptr_array_unref(fuzz_target->unwalked);
    g_ptr_array_unref(fuzz_target->unshared);
    g_ptr_array_unref(fuzz_target->patterns);
    fm_dictionary_free(fuzz_target->grown);
    fm_dictionary_free(fuzz_target->dictionary);
    fm_memory_free(fuzz_target->memory);
    g_clear_pointer(&fuzz_target->focus, fm_focus_free);
    fm_corpus_free(fuzz_target->corpus);
    g_clear_pointer(&fuzz_target->merge_target, fm_target_free);
    fm_quota_free(fuzz_target->quota);
    fm_harness_free(fuzz_target->harness);
    g_mutex_clear(&fuzz_target->lock);
    g_free(fuzz_target);
}

void fm_fuzz_target_save_triggers(FmFuzzTarget *fuzz_target)
{
    FM_LOCK(&fuzz_target->lock);
    g_autofree char *key = g_strconcat(FM_NOTE_TRIGGERS, fuzz_target->harness->name, NULL);
    g_autofree char *before = fm_store_note(fuzz_target->store, key);
    g_auto(GStrv) words = g_strsplit(before ? before : "", " ", -1);
    g_autoptr(GPtrArray) names = fm_strings_new();
    for (char **word = words; *word; word++)
        fm_strings_add(names, *word, NULL);
    fm_corpus_update_triggers(fuzz_target->corpus, names);
    fm_strings_sort(names);
    g_autofree char *now = fm_strings_join(names, " ");
    fm_store_set_note(fuzz_target->store, key, *now ? now : NULL);
}

bool fm_fuzz_target_is_open(const FmFuzzTarget *fuzz_target)
{
    return fuzz_target->is_open;
}

bool fm_fuzz_target_forks(const FmFuzzTarget *fuzz_target)
{
    return fuzz_target->harness->isolated &&
           !(fuzz_target->is_open && g_atomic_int_get(&fuzz_target->merge_target->loops));
}

void fm_fuzz_target_check_loop(FmFuzzTarget *fuzz_target, FmDeadline deadline)
{
    g_autoptr(GPtrArray) inputs = fm_corpus_sample(fuzz_target->corpus, LOOP_SAMPLES);
    fm_merger_add_starters(inputs);
    bool loops = g_atomic_int_get(&fuzz_target->artefacts) < MOST_ARTEFACTS &&
                 fm_loop_is_faithful(fuzz_target->merge_target, inputs,
                                     MIN(deadline, fm_deadline_in(LOOP_SECONDS)));
    g_atomic_int_set(&fuzz_target->merge_target->loops, loops);
    fm_log_debug("%s: %s", fuzz_target->harness->name,
                 loops ? "loops in one process" : "needs a process for each input");
}

static void drop_artefacts(FmFuzzTarget *fuzz_target, GPtrArray *failures)
{
    int count = (int)fm_loop_drop_unrepeated(fuzz_target->merge_target, failures,
                                             fm_deadline_in(FM_FUZZ_TARGET_HISTORY_SECONDS));
    if (g_atomic_int_add(&fuzz_target->artefacts, count) + count >= MOST_ARTEFACTS)
        g_atomic_int_set(&fuzz_target->merge_target->loops, false);
}

void fm_fuzz_target_hand_over(FmFuzzTarget *fuzz_target, GPtrArray *failures)
{
    if (fuzz_target->has_looped)
        drop_artefacts(fuzz_target, failures);
    g_autoptr(GPtrArray) passed = fm_quota_pass(fuzz_target->quota, failures);
    if (passed->len == 0)
        return;
    g_autoptr(FmTarget) target =
        fm_build_target(fuzz_target->build, fuzz_target->harness, FM_VARIANT_REPLAY,
                        fm_deadline_in(LINKING_SECONDS), NULL);
    g_autoptr(GPtrArray) inputs =
        fm_history_choose(target, passed, fm_deadline_in(FM_FUZZ_TARGET_HISTORY_SECONDS));
    g_atomic_int_set(&fuzz_target->has_failed, true);
    g_atomic_int_add(&fuzz_target->failure_count, (int)inputs->len);
    fuzz_target->options->on_failures(fuzz_target->harness, inputs, fuzz_target->options->data);
}

bool fm_fuzz_target_has_failed(FmFuzzTarget *fuzz_target)
{
    return g_atomic_int_get(&fuzz_target->has_failed);
}

int fm_fuzz_target_take_failure_count(FmFuzzTarget *fuzz_target)
{
    return (int)g_atomic_int_and((guint *)&fuzz_target->failure_count, 0);
}

guint fm_fuzz_target_replay(FmFuzzTarget *fuzz_target, const GPtrArray *inputs, double seconds,
                            FmDeadline deadline)
{
    g_autoptr(FmTarget) target = inputs->len
                                     ? fm_build_target(fuzz_target->build, fuzz_target->harness,
                                                       FM_VARIANT_REPLAY, deadline, NULL)
                                     : NULL;
    if (!target)
        return 0;
    const FmReplayOptions options = {
        .together = !target->isolated, .leaks = true, .timeout = FM_FUZZ_TARGET_INPUT_SECONDS};
    g_autoptr(GPtrArray) replays =
        fm_replay_inputs(target, inputs, &options, MIN(deadline, fm_deadline_in(seconds)), NULL);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    guint run = 0;
    for (guint i = 0; replays && i < replays->len; i++) {
        const FmReplay *result = replays->pdata[i];
        run += result->end != FM_REPLAY_NOT_RUN;
        fm_quota_add_fault(failures, result, inputs->pdata[i]);
    }
    fm_fuzz_target_hand_over(fuzz_target, failures);
    return run;
}

/* Its own seeds and the plainest inputs, which are offered in every run. */
static GPtrArray *own_seeds(const FmHarness *harness)
{
    GPtrArray *seeds = fm_inputs_new();
    g_ptr_array_add(seeds, g_bytes_new_static("", 0));
    fm_merger_add_starters(seeds);
    FM_EACH(const char, path, harness->seeds) {
        g_autoptr(GError) error = NULL;
        if (!fm_seeds_read(seeds, path, &error))
            fm_log_warn("harness %s goes without some seeds: %s", harness->name, error->message);
    }
    return seeds;
}

/* A sample's first part often reaches as much, in a fraction of the time. */
static GPtrArray *trim(const GPtrArray *files)
{
    GPtrArray *parts = fm_inputs_new();
    FM_EACH(GBytes, file, files) {
        FmTrailer trailer = fm_trailer_read(file);
        for (gsize size = SHORTEST_PART; size * 3 < fm_trailer_start(file); size *= 3) {
            g_autoptr(GBytes) part = g_bytes_new_from_bytes(file, 0, size);
            g_ptr_array_add(parts, fm_trailer_write(part, &trailer));
        }
    }
    return parts;
}

static bool offer_seeds(FmFuzzTarget *fuzz_target, const GPtrArray *own, GPtrArray *failures,
                        double seconds, FmDeadline deadline, GError **error)
{
    /* A seed that added nothing before may reach the changed lines, or stand in for a lost file. */
    if (fuzz_target->options->changed->len > 0 || fm_corpus_figures(fuzz_target->corpus).saved == 0)
        g_array_set_size(fuzz_target->memory->seeds, 0);
    g_autoptr(GPtrArray) shared =
        fm_memory_new_seeds(fuzz_target->memory, fuzz_target->options->seeds);
    g_autoptr(GPtrArray) tried = fm_inputs_new();
    if (!fm_corpus_add_seeds(fuzz_target->corpus, own, NULL, failures,
                             MIN(deadline, fm_deadline_in(seconds)), error) ||
        !fm_corpus_add_seeds(fuzz_target->corpus, shared, tried, failures,
                             MIN(deadline, fm_deadline_in(seconds)), error))
        return false;
    fm_memory_add_seeds(fuzz_target->memory, tried);
    g_autoptr(GPtrArray) kept =
        fm_corpus_sample(fuzz_target->corpus, tried->len ? TRIMMED_FILES : 0);
    g_autoptr(GPtrArray) trimmed = trim(kept);
    if (!fm_corpus_add_seeds(fuzz_target->corpus, trimmed, NULL, failures,
                             MIN(deadline, fm_deadline_in(seconds / 4)), error))
        return false;
    fm_log_debug("%s: offered %u shared seeds", fuzz_target->harness->name, shared->len);
    return true;
}

static void add_tokens(FmDictionary *dictionary, const FmDictionary *more)
{
    g_autofree char *text = fm_dictionary_print(more);
    fm_dictionary_parse(dictionary, text, "a dictionary", NULL);
}

/* The most telling tokens come first, since a dictionary is bounded. */
static void fill_dictionary(FmFuzzTarget *fuzz_target)
{
    g_autoptr(GPtrArray) sample = fm_corpus_sample(fuzz_target->corpus, FM_FUZZ_TARGET_SAMPLE);
    const char *format = fm_seeds_recognise(sample, fm_build_project(fuzz_target->build));
    FM_LOCK(&fuzz_target->lock);
    FM_EACH(const char, path, fuzz_target->harness->dictionaries) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) text = fm_file_read(path, FM_LIMIT_DICTIONARY, &error);
        if (!text || !fm_dictionary_parse(fuzz_target->dictionary, g_bytes_get_data(text, NULL),
                                          path, &error))
            fm_log_warn("harness %s goes without a dictionary: %s", fuzz_target->harness->name,
                        error->message);
    }
    add_tokens(fuzz_target->dictionary, fuzz_target->grown);
    add_tokens(fuzz_target->dictionary, fuzz_target->options->dictionary);
    if (strstr(fuzz_target->harness->source, "(&fuzz_second"))
        fm_dictionary_add(fuzz_target->dictionary, FM_TRAILER_TEXT, strlen(FM_TRAILER_TEXT));
    if (format)
        fm_dictionary_add_format(fuzz_target->dictionary, format);
    fm_log_debug("%s: %u tokens, format %s", fuzz_target->harness->name,
                 fm_dictionary_size(fuzz_target->dictionary), format ? format : "unknown");
}

bool fm_fuzz_target_open(FmFuzzTarget *fuzz_target, double corpus_seconds, double seconds,
                         FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) own = own_seeds(fuzz_target->harness);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autofree char *folder =
        fm_store_corpus_folder(fuzz_target->store, fuzz_target->harness->name);
    fuzz_target->merge_target = fm_build_target(fuzz_target->build, fuzz_target->harness,
                                                FM_VARIANT_LIBFUZZER, deadline, error);
    bool opened = fuzz_target->merge_target &&
                  (fuzz_target->corpus = fm_corpus_new(fuzz_target->merge_target, folder, error)) &&
                  fm_corpus_minimise(fuzz_target->corpus, fm_allowance_usual(), failures,
                                     MIN(deadline, fm_deadline_in(corpus_seconds)), error) &&
                  offer_seeds(fuzz_target, own, failures, seconds, deadline, error);
    fm_fuzz_target_hand_over(fuzz_target, failures);
    if (fuzz_target->corpus)
        fm_fuzz_target_save_triggers(fuzz_target);
    if (opened) {
        fill_dictionary(fuzz_target);
        if (fuzz_target->harness->isolated)
            fm_fuzz_target_check_loop(fuzz_target, deadline);
        fuzz_target->has_looped = fuzz_target->merge_target->loops;
        fuzz_target->focus = fm_focus_new(fuzz_target->merge_target, fuzz_target->options,
                                          MIN(deadline, fm_deadline_in(corpus_seconds)));
        fuzz_target->is_open = true;
    } else {
        /* No engine will run, but a seed that crashes is a finding all the same. */
        fm_inputs_add_all(own, fuzz_target->options->seeds);
        fm_fuzz_target_replay(fuzz_target, own, seconds, deadline);
    }
    return opened;
}

bool fm_fuzz_target_try_seeds(FmFuzzTarget *fuzz_target, FmDeadline deadline, GError **error)
{
    g_mutex_lock(&fuzz_target->lock);
    g_autoptr(GPtrArray) seeds = fuzz_target->added_seeds;
    fuzz_target->added_seeds = fm_inputs_new();
    g_mutex_unlock(&fuzz_target->lock);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    bool added = fm_corpus_add_seeds(fuzz_target->corpus, seeds, NULL, failures, deadline, error);
    fm_fuzz_target_hand_over(fuzz_target, failures);
    return added;
}

void fm_fuzz_target_gather_pioneers(FmFuzzTarget *fuzz_target)
{
    g_autoptr(GPtrArray) pioneers = fm_corpus_take_pioneers(fuzz_target->corpus);
    FM_LOCK(&fuzz_target->lock);
    fm_inputs_add_all(fuzz_target->unwalked, pioneers);
    fm_inputs_add_all(fuzz_target->unshared, pioneers);
}

void fm_fuzz_target_exchange(FmFuzzTarget *fuzz_target, FmExchange *exchange, FmDeadline deadline)
{
    fm_fuzz_target_gather_pioneers(fuzz_target);
    g_mutex_lock(&fuzz_target->lock);
    g_autoptr(GPtrArray) pioneers = fuzz_target->unshared;
    fuzz_target->unshared = fm_inputs_new();
    g_mutex_unlock(&fuzz_target->lock);
    g_autoptr(GPtrArray) outputs = fm_corpus_take_outputs(fuzz_target->corpus);
    fm_exchange_give(exchange, fuzz_target->harness->name, pioneers);
    fm_exchange_give(exchange, NULL, outputs);
    g_autoptr(GPtrArray) sample = fm_corpus_sample(fuzz_target->corpus, FM_FUZZ_TARGET_SAMPLE);
    g_autoptr(GPtrArray) guests = fm_exchange_offer(exchange, fuzz_target->harness, sample);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    FmGain gain;
    fm_corpus_add_guests(fuzz_target->corpus, guests, &gain, failures, deadline, NULL);
    fm_fuzz_target_hand_over(fuzz_target, failures);
    fm_log_debug("%s: wrote %u, and kept %d of %u exchanged inputs, with %d new edges",
                 fuzz_target->harness->name, outputs->len, gain.kept, guests->len, gain.edges);
}

FmCoverage *fm_fuzz_target_measure(FmFuzzTarget *fuzz_target, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) paths = fm_corpus_history(fuzz_target->corpus, fuzz_target->measured);
    if (paths->len == 0 && fuzz_target->measured > 0)
        return fm_coverage_new();
    g_autoptr(FmTarget) target = fm_build_target(fuzz_target->build, fuzz_target->harness,
                                                 FM_VARIANT_COVERAGE, deadline, error);
    FmCoverage *coverage = target ? fm_coverage_measure(target, paths, deadline, error) : NULL;
    if (!coverage)
        return NULL;
    fuzz_target->measured += paths->len;
    fm_coverage_exclude(coverage, fuzz_target->options->exclude_paths);
    return coverage;
}

FmCoverage *fm_fuzz_target_measure_no_input(FmFuzzTarget *fuzz_target, FmDeadline deadline)
{
    g_autoptr(FmTarget) target = fm_build_target(fuzz_target->build, fuzz_target->harness,
                                                 FM_VARIANT_COVERAGE, deadline, NULL);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    return target ? fm_coverage_measure_one(target, nothing, deadline) : NULL;
}

void fm_fuzz_target_minimise(FmFuzzTarget *fuzz_target, FmDeadline deadline)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GError) error = NULL;
    if (!fm_corpus_minimise(fuzz_target->corpus, fm_quota_allowance(fuzz_target->quota), failures,
                            deadline, &error))
        fm_log_warn("the corpus of %s was not minimised: %s", fuzz_target->harness->name,
                    error->message);
    fm_fuzz_target_hand_over(fuzz_target, failures);
}

void fm_fuzz_target_prune(FmFuzzTarget *fuzz_target, FmDeadline deadline)
{
    fm_corpus_prune(fuzz_target->corpus, deadline);
}

void fm_fuzz_target_remember(FmFuzzTarget *fuzz_target, const FmTargetStats *stats)
{
    fm_fuzz_target_save_triggers(fuzz_target);
    FM_LOCK(&fuzz_target->lock);
    FmMemory *memory = fuzz_target->memory;
    memory->rounds = stats->rounds;
    memory->flat_rounds = stats->flat_rounds;
    memory->percent = stats->percent;
    g_free(memory->tokens);
    memory->tokens = fm_dictionary_print(fuzz_target->grown);
    fm_memory_save(fuzz_target->store, fuzz_target->harness->name, memory);
}

void fm_fuzz_target_add_seed(FmFuzzTarget *fuzz_target, GBytes *seed)
{
    FM_LOCK(&fuzz_target->lock);
    g_ptr_array_add(fuzz_target->added_seeds, g_bytes_ref(seed));
}

bool fm_fuzz_target_add_token(FmFuzzTarget *fuzz_target, GBytes *token)
{
    FM_LOCK(&fuzz_target->lock);
    gsize size;
    const void *data = g_bytes_get_data(token, &size);
    fm_dictionary_add(fuzz_target->dictionary, data, size);
    return fm_dictionary_add(fuzz_target->grown, data, size);
}

GPtrArray *fm_fuzz_target_sample(FmFuzzTarget *fuzz_target, guint count)
{
    return fm_corpus_sample(fuzz_target->corpus, count);
}

FmCorpusFigures fm_fuzz_target_figures(FmFuzzTarget *fuzz_target)
{
    return fm_corpus_figures(fuzz_target->corpus);
}
