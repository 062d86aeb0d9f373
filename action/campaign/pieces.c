#include "campaign/pieces.h"

#include <string.h>

#include "base/log.h"
#include "campaign/fuzz_target_state.h"
#include "oracle/equivalence.h"
#include "prog/prog.h"
#include "prog/trailer.h"
#include "triage/fault.h"

enum {
    MOST_CUTS = 16,     /* of one file */
    HELD_PER_FAULT = 20 /* at least, or the function wants whole messages and is no stream */
};

/* The function that the harness can feed in two pieces, or NULL. */
static const FmFunction *find_streamer(const FmFuzzTarget *fuzz_target)
{
    g_autoptr(FmProg) prog = fm_prog_of(fuzz_target->harness);
    for (guint i = 0; prog && prog->blocks->len > 0 && i < prog->ops->len; i++) {
        const FmOp *cut = prog->ops->pdata[i];
        if (cut->kind != FM_OP_IF || cut->option != FM_TRAILER_CUT + 1 || cut->body->len == 0)
            continue;
        const FmOp *call = cut->body->pdata[cut->body->len - 1];
        FM_EACH(const FmFunction, function, fuzz_target->options->functions)
            if (function->path && g_strcmp0(function->name, call->function) == 0)
                return function;
    }
    return NULL;
}

static GPtrArray *cut_all(const GPtrArray *files)
{
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(GBytes, file, files) {
        FmTrailer trailer = fm_trailer_read(file);
        trailer.names_calls = true;
        trailer.call_count = 0;
        gsize size = fm_trailer_start(file);
        for (gsize i = 1; i < MIN(size, MOST_CUTS + 1); i++) {
            gsize at = size <= MOST_CUTS ? i : (gsize)g_random_int_range(1, (int)size);
            trailer.options[FM_TRAILER_CUT] = (guint8)MIN((at * 256 + size - 1) / size, G_MAXUINT8);
            g_ptr_array_add(inputs, fm_trailer_write(file, &trailer));
        }
    }
    return inputs;
}

void fm_pieces_sweep(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline)
{
    const FmFunction *function = fuzz_target->minds_pieces ? NULL : find_streamer(fuzz_target);
    if (!function)
        return;
    g_autoptr(FmHarness) harness = fm_equivalence_pieces(
        fuzz_target->harness, &(FmFrame){function->name, function->path, function->line});
    g_autoptr(FmTarget) target =
        fm_build_target(fuzz_target->build, harness, FM_VARIANT_REPLAY, deadline, NULL);
    g_autoptr(GPtrArray) files = fm_corpus_sample(fuzz_target->corpus, FM_FUZZ_TARGET_SAMPLE);
    g_autoptr(GPtrArray) inputs = cut_all(files), faults = fm_inputs_new();
    const FmReplayOptions options = {
        .together = true, .keep_output = true, .timeout = FM_FUZZ_TARGET_INPUT_SECONDS};
    g_autoptr(GPtrArray) replays =
        target ? fm_replay_inputs(target, inputs, &options, MIN(deadline, fm_deadline_in(seconds)),
                                  NULL)
               : NULL;
    guint held = 0;
    for (guint i = 0; replays && i < replays->len; i++) {
        const FmReplay *replay = replays->pdata[i];
        held += replay->output && strstr(replay->output, FM_EQUIVALENCE_HELD);
        if (replay->log && strstr(replay->log, FM_FAULT_DIFFERS))
            g_ptr_array_add(faults, g_bytes_ref(inputs->pdata[i]));
    }
    fm_log_debug("%s: %u inputs hold in pieces, and %u do not", harness->name, held, faults->len);
    if (faults->len == 0 || faults->len * HELD_PER_FAULT > held)
        return;
    fuzz_target->minds_pieces = true;
    fm_merger_sort(faults);
    fuzz_target->options->on_stray(harness, faults->pdata[0], fuzz_target->options->data);
}
