#include "campaign/history.h"

#include "base/text.h"
#include "sandbox/replay.h"
#include "sandbox/sequence.h"

#define GROWTH 8
#define INPUT_SECONDS 1.0
#define GLANCE_SECONDS 0.1

/* Harmless undefined behaviour is not the crash that the engine saw. */
static bool runs_on(const FmReplay *replay)
{
    const char *reports = replay->end == FM_REPLAY_FAULT && !replay->signal ? replay->reports : "";
    return replay->end == FM_REPLAY_CLEAN ||
           (strstr(reports, "runtime error: ") && !strstr(reports, "ERROR: ") &&
            !strstr(reports, "out-of-bounds-index"));
}

static GBytes *search(const FmTarget *target, const FmFailure *failure, FmDeadline deadline)
{
    bool is_crash = g_str_has_prefix(failure->name, FM_FAILURE_CRASH);
    if (!is_crash && !failure->history)
        return g_bytes_ref(failure->input);
    g_autoptr(GPtrArray) inputs =
        fm_sequence_split(failure->history ? failure->history : failure->input);
    for (guint length = 2, tried = 1; tried < inputs->len; length *= GROWTH) {
        tried = MIN(length, inputs->len);
        g_autoptr(GPtrArray) one = fm_inputs_new();
        g_ptr_array_add(one, fm_sequence_join(inputs, inputs->len - tried));
        g_autoptr(GPtrArray) replays = fm_replay_inputs(
            target, one, &(FmReplayOptions){.timeout = INPUT_SECONDS}, deadline, NULL);
        FmReplayEnd end = replays ? ((const FmReplay *)replays->pdata[0])->end : FM_REPLAY_NOT_RUN;
        if (end == FM_REPLAY_NOT_RUN)
            return g_bytes_ref(is_crash ? failure->history : failure->input);
        if (end == FM_REPLAY_TIMEOUT || (is_crash && !runs_on(replays->pdata[0])))
            return g_bytes_ref(one->pdata[0]);
    }
    return is_crash ? fm_sequence_join(inputs, inputs->len - 1) : g_bytes_ref(failure->input);
}

GPtrArray *fm_history_choose(const FmTarget *target, const GPtrArray *failures, FmDeadline deadline)
{
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(const FmFailure, failure, failures)
        g_ptr_array_add(inputs, g_bytes_ref(failure->input));
    g_autoptr(GPtrArray) alone =
        target ? fm_replay_inputs(target, inputs, &(FmReplayOptions){.timeout = GLANCE_SECONDS},
                                  deadline, NULL)
               : NULL;
    for (guint i = 0; i < inputs->len; i++) {
        const FmFailure *failure = failures->pdata[i];
        FmReplayEnd end = alone ? ((const FmReplay *)alone->pdata[i])->end : FM_REPLAY_NOT_RUN;
        bool is_crash = g_str_has_prefix(failure->name, FM_FAILURE_CRASH);
        GBytes *chosen = alone && runs_on(alone->pdata[i]) ? search(target, failure, deadline)
                         : end == FM_REPLAY_NOT_RUN && is_crash && failure->history
                             ? g_bytes_ref(failure->history)
                             : NULL;
        if (chosen) {
            g_bytes_unref(inputs->pdata[i]);
            inputs->pdata[i] = chosen;
        }
    }
    return inputs;
}
