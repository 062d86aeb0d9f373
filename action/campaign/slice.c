#include "campaign/slice.h"

#include "base/lock.h"
#include "base/log.h"
#include "campaign/fuzz_target_state.h"
#include "fuzz/loop.h"

#define TICK_SECONDS 0.2
#define USUAL_MAX_LENGTH 4096
#define LONG_INPUT_FACTOR 16
#define THRIFTY_TIMEOUT_MS 100

/* Of a slice's time. A program that forks gets no other sanitized fuzzing. */
#define PATTERNS_SHARE 0.3
#define FORKED_PATTERNS_SHARE 0.6

/* Not by the longest file, or each slice of long inputs would slow down all that follow. */
static int max_length(const FmFuzzTarget *fuzz_target, const FmSlice *slice,
                      const FmCorpusFigures *figures)
{
    if (fuzz_target->harness->max_length > 0)
        return MIN(fuzz_target->harness->max_length, FM_ENGINE_LONGEST_INPUT);
    int usual = CLAMP(2 * figures->usual_size, USUAL_MAX_LENGTH, FM_ENGINE_LONGEST_INPUT);
    int length = slice->long_inputs ? MAX(usual * LONG_INPUT_FACTOR, figures->longest) : usual;
    return MIN(length, FM_ENGINE_LONGEST_INPUT);
}

static int most_ms(const FmSlice *slice, const FmCorpusFigures *figures)
{
    return slice->is_thrifty ? figures->slow_ms : G_MAXINT;
}

static FmEngine *start_engine(FmFuzzTarget *fuzz_target, const FmTarget *target,
                              const FmSlice *slice, const char *seeds, GError **error)
{
    g_mutex_lock(&fuzz_target->lock);
    g_autofree char *dictionary = fm_dictionary_print(fuzz_target->dictionary);
    g_mutex_unlock(&fuzz_target->lock);
    g_autofree char *mutators = fm_strings_join(fuzz_target->options->mutators, ",");
    FmCorpusFigures figures = fm_corpus_figures(fuzz_target->corpus);
    FmAllowance allowance = fm_quota_allowance(fuzz_target->quota);
    allowance.is_thrifty = slice->is_thrifty;
    allowance.usual_ms = 1 + MIN(figures.slowest_ms, most_ms(slice, &figures));
    if (slice->is_thrifty)
        allowance.timeout_ms =
            MIN(allowance.timeout_ms, THRIFTY_TIMEOUT_MS + 8 * allowance.usual_ms);
    const FmEngineOptions options = {
        .kind = slice->engine,
        .seeds = seeds,
        .dictionary = dictionary,
        .mutators = mutators,
        .allowance = allowance,
        .max_length = max_length(fuzz_target, slice, &figures),
        .compare_values = slice->compare_values,
    };
    return fm_engine_start(target, &options, error);
}

/* Hands over what failed and tells of the executions since `*told`. Returns whether to go on. */
static bool look(FmFuzzTarget *fuzz_target, FmEngine *engine, const FmSlice *slice, bool is_plain,
                 guint64 *told)
{
    g_autoptr(GPtrArray) failures = fm_engine_take_failures(engine);
    /* With no sanitizer to stop it, a bug that is known spoils memory for later inputs. */
    if (is_plain && (fuzz_target->has_looped || fm_fuzz_target_has_failed(fuzz_target)))
        fm_loop_drop_unrepeated(fuzz_target->merge_target, failures,
                                fm_deadline_in(FM_FUZZ_TARGET_HISTORY_SECONDS));
    fm_fuzz_target_hand_over(fuzz_target, failures);
    guint64 executions = CLAMP(fm_engine_status(engine).executions, *told, *told + G_MAXUINT32);
    gint64 more = (gint64)(executions - *told);
    *told = executions;
    return slice->tick(more, slice->data);
}

static bool run_engine(FmFuzzTarget *fuzz_target, FmEngine *engine, const FmSlice *slice,
                       bool is_plain, FmSliceResult *result, GError **error)
{
    FmDeadline start = fm_deadline_in(0), end = fm_deadline_in(slice->seconds);
    guint64 told = 0;
    /* On a busy machine, or with a slow start, it gets the time to run at least something. */
    while (!fm_engine_wait(engine, fm_deadline_in(TICK_SECONDS)) &&
           look(fuzz_target, engine, slice, is_plain, &told) &&
           (told == 0 || !fm_deadline_passed(end)))
        continue;
    bool stopped = fm_engine_stop(engine, error);
    look(fuzz_target, engine, slice, is_plain, &told);
    result->executions = told;
    result->failures = fm_engine_status(engine).crashes;
    result->seconds = fm_seconds_since(start);
    result->cpu_seconds = fm_engine_cpu_seconds(engine);
    g_autoptr(GPtrArray) called = fm_engine_mutators_called(engine);
    g_autofree char *mutators = fm_strings_join(called, " ");
    fm_log_debug("%s: %s ran %" G_GUINT64_FORMAT
                 " inputs in %.1f s (%.1f s of CPU), of which %" G_GUINT64_FORMAT
                 " failed; mutators: %s",
                 fuzz_target->harness->name, fm_engine_names[slice->engine], told, result->seconds,
                 result->cpu_seconds, result->failures, mutators);
    return stopped;
}

/* Runs what the plain build has noted under the sanitizers. That is fuzzing too. */
static void sanitize_patterns(FmFuzzTarget *fuzz_target, const FmEngine *engine,
                              FmSliceResult *result, FmDeadline deadline)
{
    g_autoptr(GPtrArray) patterns = fm_engine_take_patterns(engine);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    double share = fm_fuzz_target_forks(fuzz_target) ? FORKED_PATTERNS_SHARE : PATTERNS_SHARE;
    FmDeadline start = fm_deadline_in(0);
    FmGain gain;
    fm_corpus_add_guests(fuzz_target->corpus, patterns, &gain, failures,
                         MIN(deadline, fm_deadline_in(share * MAX(result->seconds, 1))), NULL);
    result->seconds += fm_seconds_since(start);
    result->cpu_seconds += fm_seconds_since(start);
    fm_log_debug("%s: sanitized %u patterns in %.1f s", fuzz_target->harness->name, patterns->len,
                 fm_seconds_since(start));
    fm_fuzz_target_hand_over(fuzz_target, failures);
    FM_LOCK(&fuzz_target->lock);
    g_ptr_array_unref(fuzz_target->patterns);
    fuzz_target->patterns = g_steal_pointer(&patterns);
}

bool fm_slice_run(FmFuzzTarget *fuzz_target, const FmSlice *slice, FmSliceResult *result,
                  FmDeadline deadline, GError **error)
{
    *result = (FmSliceResult){0};
    g_autoptr(FmTarget) afl = NULL;
    if (slice->engine == FM_ENGINE_AFL &&
        !(afl = fm_build_target(fuzz_target->build, fuzz_target->harness, FM_VARIANT_AFL, deadline,
                                error))) {
        result->engine_failed = true;
        return false;
    }
    if (!fm_fuzz_target_try_seeds(fuzz_target, deadline, error))
        return false;
    FmTarget target = afl ? *afl : *fuzz_target->merge_target;
    /* libFuzzer was chosen while it looped, and has no other way. */
    target.loops = target.isolated && (!afl || !fm_fuzz_target_forks(fuzz_target));
    FmCorpusFigures figures = fm_corpus_figures(fuzz_target->corpus);
    g_autoptr(FmScratch) seeds =
        (slice->is_focused && fuzz_target->focus ? fm_focus_lend(fuzz_target->focus) : NULL)
            ?: fm_corpus_lend(fuzz_target->corpus, most_ms(slice, &figures), error);
    g_autoptr(FmEngine) engine =
        seeds ? start_engine(fuzz_target, &target, slice, seeds, error) : NULL;
    if (!engine)
        return false;
    result->engine_failed = !run_engine(fuzz_target, engine, slice, target.is_plain, result, error);

    g_autoptr(GPtrArray) finds = fm_engine_finds(engine);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    bool saved = fm_corpus_add_finds(fuzz_target->corpus, finds, &result->gain, failures, deadline,
                                     result->engine_failed ? NULL : error);
    fm_fuzz_target_hand_over(fuzz_target, failures);
    if (target.is_plain)
        sanitize_patterns(fuzz_target, engine, result, deadline);
    fm_fuzz_target_save_triggers(fuzz_target);
    fm_log_debug("%s: kept %d of %u finds, with %d new edges", fuzz_target->harness->name,
                 result->gain.kept, finds->len, result->gain.edges);
    return saved && !result->engine_failed;
}
