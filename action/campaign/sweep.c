#include "campaign/sweep.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "campaign/fuzz_target_state.h"
#include "seeds/inflate.h"

#define INFLATED_PER_SWEEP 12
#define THOROUGH_INFLATIONS 4
#define THOROUGH_SECONDS 2.5

static GPtrArray *read_history(FmFuzzTarget *fuzz_target, guint from)
{
    g_autoptr(GPtrArray) paths = fm_corpus_history(fuzz_target->corpus, from);
    GPtrArray *inputs = fm_inputs_new();
    gsize room = 16 * FM_MIB;
    FM_EACH(const char, path, paths) {
        GBytes *input = fm_file_read(path, room, NULL);
        if (!input)
            break;
        room -= g_bytes_get_size(input);
        g_ptr_array_add(inputs, input);
    }
    return inputs;
}

void fm_sweep_uninitialised(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline)
{
    g_autoptr(GPtrArray) inputs = read_history(fuzz_target, fuzz_target->tracked);
    guint from_corpus = inputs->len;
    g_mutex_lock(&fuzz_target->lock);
    g_ptr_array_extend_and_steal(inputs, fuzz_target->patterns);
    fuzz_target->patterns = fm_inputs_new();
    g_mutex_unlock(&fuzz_target->lock);
    if (inputs->len == 0 || fuzz_target->is_untrackable)
        return;
    g_autoptr(FmHarness) harness = fm_harness_copy(fuzz_target->harness);
    harness->tracks_uninitialised = true;
    g_autofree char *problem = fuzz_target->tracked
                                   ? NULL
                                   : fm_build_memory_problem(fuzz_target->build, harness, deadline);
    g_autoptr(FmTarget) target =
        problem ? NULL
                : fm_build_target(fuzz_target->build, harness, FM_VARIANT_REPLAY, deadline, NULL);
    const FmReplayOptions options = {.together = !harness->isolated,
                                     .timeout = FM_FUZZ_TARGET_INPUT_SECONDS};
    g_autoptr(GPtrArray) replays =
        target ? fm_replay_inputs(target, inputs, &options, MIN(deadline, fm_deadline_in(seconds)),
                                  NULL)
               : NULL;
    fuzz_target->is_untrackable = !replays;
    if (problem)
        fm_log_info("Uninitialised reads are not looked for under %s: %s.", harness->name, problem);
    g_autofree char *key =
        g_strconcat(FM_NOTE_TRIGGERS, harness->name, FM_NOTE_UNINITIALISED, NULL);
    g_autofree char *before = fm_store_note(fuzz_target->store, key);
    g_autoptr(GString) triggers = g_string_new(before);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    for (guint i = 0; replays && i < replays->len; i++) {
        const FmReplay *result = replays->pdata[i];
        if (result->end == FM_REPLAY_NOT_RUN)
            break;
        fuzz_target->tracked += i < from_corpus;
        g_autofree char *name = fm_file_content_name(inputs->pdata[i]);
        g_autofree char *word = g_strconcat(name, " ", NULL);
        g_string_replace(triggers, word, "", 0);
        /* Any other fault here comes from larger frames and slower code. */
        if (result->reports && strstr(result->reports, "use-of-uninitialized-value")) {
            fm_quota_add_fault(failures, result, inputs->pdata[i]);
            g_string_append(triggers, i < from_corpus ? word : "");
        }
    }
    fm_store_set_note(fuzz_target->store, key, triggers->len ? triggers->str : NULL);
    g_autoptr(GPtrArray) passed = fm_quota_pass(fuzz_target->quota, failures);
    FM_EACH(const FmFailure, failure, passed)
        fuzz_target->options->on_stray(harness, failure->input, fuzz_target->options->data);
}

/* Takes away each function that calls none of those left. Only cycles and their callers stay. */
static bool may_recurse(const GPtrArray *functions)
{
    g_autoptr(GHashTable) left = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmFunction, function, functions)
        g_hash_table_add(left, function->name);
    for (guint before = 0; before != g_hash_table_size(left);) {
        before = g_hash_table_size(left);
        FM_EACH(const FmFunction, function, functions) {
            bool calls_any = false;
            FM_EACH(const char, callee, function->calls)
                calls_any |= g_hash_table_contains(left, callee);
            if (!calls_any)
                g_hash_table_remove(left, function->name);
        }
    }
    return functions->len == 0 || g_hash_table_size(left) > 0;
}

void fm_sweep_corpus(FmFuzzTarget *fuzz_target, double seconds, bool inflate, FmDeadline deadline)
{
    g_autoptr(GPtrArray) inputs = read_history(fuzz_target, fuzz_target->swept);
    fuzz_target->swept += fm_fuzz_target_replay(fuzz_target, inputs, seconds, deadline);
    if (inflate && fuzz_target->has_looped)
        fm_fuzz_target_check_loop(fuzz_target, deadline);
    if (!inflate || fuzz_target->harness->max_length > 0 || fm_deadline_passed(deadline))
        return;
    g_autoptr(GPtrArray) sample = fm_corpus_sample(fuzz_target->corpus, FM_FUZZ_TARGET_SAMPLE);
    g_autoptr(GPtrArray) inflated = fm_seeds_inflate(sample, INFLATED_PER_SWEEP, g_random_int());
    /* A megabyte of nesting takes longer than a short round's sweep, and seldom needs many tries.
     */
    bool is_thorough = fuzz_target->inflations++ < THOROUGH_INFLATIONS &&
                       may_recurse(fuzz_target->options->functions);
    fm_fuzz_target_replay(fuzz_target, inflated,
                          is_thorough ? MAX(seconds, THOROUGH_SECONDS) : seconds, deadline);
}

void fm_sweep_change(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline)
{
    if (!fuzz_target->focus)
        return;
    g_autoptr(GPtrArray) inputs = read_history(fuzz_target, fuzz_target->focused);
    fuzz_target->focused += inputs->len;
    g_autoptr(GPtrArray) near =
        fm_focus_add(fuzz_target->focus, inputs, MIN(deadline, fm_deadline_in(seconds)));
    fm_log_debug("%s: %u of %u files come near the change", fuzz_target->harness->name, near->len,
                 inputs->len);
    if (near->len == 0)
        return;
    g_autoptr(GPtrArray) changed = fm_focus_cut(near);
    if (fuzz_target->harness->max_length == 0)
        g_ptr_array_extend_and_steal(changed,
                                     fm_seeds_inflate(near, INFLATED_PER_SWEEP, g_random_int()));
    fm_fuzz_target_replay(fuzz_target, changed, seconds, deadline);
}
