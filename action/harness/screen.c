#include "harness/screen.h"

#include <string.h>

#include "base/log.h"
#include "fuzz/merger.h"
#include "learn/blocks.h"
#include "prog/mend.h"

enum {
    SAMPLES = 4,
    LARGEST_SAMPLE = 16 * 1024,
    MOST_COMPARED = 200,
    INPUT_MS = 150,
    ALLOCATION_MB = 256,
    MOST_SHOWN = 4
};

typedef struct {
    const FmScreenOptions *options;
    const FmHarness *harness;
    FmEntrant *entrant;
    FmMerger *merger;
    FmDeadline deadline;
    int shown;
} Screen;

static GArray *run(Screen *screen, const GPtrArray *inputs, bool keeps)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    GArray *results = fm_merger_run(screen->merger, inputs, (FmAllowance){INPUT_MS, ALLOCATION_MB},
                                    failures, screen->deadline, NULL);
    results = g_array_set_size(results ?: g_array_new(FALSE, TRUE, sizeof(FmMerged)), inputs->len);
    for (guint i = 0; keeps && i < inputs->len; i++)
        if (g_array_index(results, FmMerged, i).verdict == FM_MERGE_USEFUL &&
            g_array_index(results, FmMerged, i).new_edges > 0)
            g_ptr_array_add(screen->entrant->corpus, g_bytes_ref(inputs->pdata[i]));
    return results;
}

static gboolean has_same_data(const void *one, const void *other)
{
    gsize size = fm_trailer_start((GBytes *)one);
    return size == fm_trailer_start((GBytes *)other) &&
           memcmp(g_bytes_get_data((GBytes *)one, NULL), g_bytes_get_data((GBytes *)other, NULL),
                  size) == 0;
}

/* Of the inputs that get through to the last point, those that reach most. */
static GPtrArray *choose_samples(Screen *screen)
{
    const GPtrArray *corpus = screen->entrant->corpus;
    g_autoptr(GPtrArray) plain = fm_inputs_new();
    for (guint i = 0; i < corpus->len; i += 1 + corpus->len / MOST_COMPARED) {
        FmTrailer trailer = fm_trailer_read(corpus->pdata[i]);
        trailer.call_count = 0;
        trailer.names_calls = true;
        if (g_bytes_get_size(corpus->pdata[i]) <= LARGEST_SAMPLE)
            g_ptr_array_add(plain, fm_trailer_write(corpus->pdata[i], &trailer));
    }
    g_autoptr(GArray) results = run(screen, plain, false);
    GPtrArray *samples = fm_inputs_new();
    while (samples->len < SAMPLES) {
        FmMerged *best = NULL;
        for (guint i = 0; i < results->len; i++) {
            FmMerged *result = &g_array_index(results, FmMerged, i);
            if (result->verdict > FM_MERGE_FAILED &&
                (!best || result->reached_calls > best->reached_calls ||
                 (result->reached_calls == best->reached_calls &&
                  result->new_edges > best->new_edges)))
                best = result;
        }
        if (!best || (samples->len > 0 && !best->reached_calls))
            break;
        best->verdict = FM_MERGE_NOT_RUN;
        GBytes *sample = plain->pdata[best - (FmMerged *)(void *)results->data];
        if (!g_ptr_array_find_with_equal_func(samples, sample, has_same_data, NULL))
            g_ptr_array_add(samples, g_bytes_ref(sample));
    }
    return samples;
}

/* `way` is 0 for the usual arguments after the input, 1 for them before it, and else for others. */
static GBytes *input_for(const FmProg *prog, guint block, GBytes *sample, guint way)
{
    FmTrailer trailer = fm_trailer_read(sample);
    FmTrailerCall *call = fm_blocks_call(prog, block, &trailer);
    bool is_early = ((const FmOp *)prog->blocks->pdata[block])->is_early;
    if (call && is_early && way > 0)
        call->point = (guint8)(1 + (way - 1) % MAX(fm_prog_count_points(prog) - 1, 1));
    for (guint i = 0; call && way > 1 && i < FM_TRAILER_ARGUMENTS; i++)
        call->arguments[i] = (guint8)(way - 1 + i % 2);
    return fm_trailer_write(sample, &trailer);
}

static bool takes_text(const FmOp *block)
{
    FM_EACH(const FmOp, op, block->body)
        FM_EACH(const FmValue, value, op->arguments)
            if (value->form == FM_FORM_TEXT)
                return true;
    return false;
}

static void take_out(Screen *screen, FmOp *block, guint way, GBytes *input)
{
    const FmScreenOptions *options = screen->options;
    if (options->on_crash && way == 0 && (options->shows_all || takes_text(block)) &&
        screen->shown++ < MOST_SHOWN)
        options->on_crash(screen->harness, input, options->data);
    fm_log_debug("%s: %s fails on ordinary inputs (%u)", screen->harness->name, block->signature,
                 way);
    if (way == 1)
        block->is_early = false;
    else
        fm_mend_apply(screen->entrant->prog, way ? FM_MEND_FIX_CONTROLS : FM_MEND_DROP_CALL,
                      block->id, "Called as we would, it fails on ordinary inputs.");
}

/*
 * A block goes only if no sample gets through it. One that fails for some may have met a bug, which
 * fuzzing will bring to triage.
 */
static void screen_way(Screen *screen, const GPtrArray *samples, guint first, guint way)
{
    FmProg *prog = screen->entrant->prog;
    g_autofree guint *failures = g_new0(guint, prog->blocks->len + 1);
    for (guint sample = 0; sample < samples->len && !fm_deadline_passed(screen->deadline);
         sample++) {
        g_autoptr(GPtrArray) inputs = fm_inputs_new();
        g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(guint));
        for (guint i = first; i < prog->blocks->len; i++) {
            const FmOp *block = prog->blocks->pdata[i];
            if (block->body->len > 0 && (way != 1 || block->is_early) &&
                (way < 2 || sample < 2 || failures[i] == sample)) {
                g_ptr_array_add(inputs, input_for(prog, i, samples->pdata[sample], way));
                g_array_append_val(blocks, i);
            }
        }
        g_autoptr(GArray) results = run(screen, inputs, true);
        for (guint i = 0; i < blocks->len; i++) {
            guint block = g_array_index(blocks, guint, i);
            if (g_array_index(results, FmMerged, i).verdict != FM_MERGE_FAILED)
                continue;
            ((FmOp *)prog->blocks->pdata[block])->is_usual &= way > 0;
            if (++failures[block] == (way == 0 ? samples->len : MIN(2, samples->len)))
                take_out(screen, prog->blocks->pdata[block], way, inputs->pdata[i]);
        }
    }
}

void fm_screen_run(const FmScreenOptions *options, const FmHarness *harness, FmEntrant *entrant,
                   guint first, FmDeadline deadline)
{
    g_autoptr(FmTarget) target =
        fm_build_target(options->build, harness, FM_VARIANT_LIBFUZZER, deadline, NULL);
    g_autoptr(FmMerger) merger = target ? fm_merger_new(target, NULL) : NULL;
    if (!merger)
        return;
    Screen screen = {options, harness, entrant, merger, deadline};
    g_autoptr(GPtrArray) samples = choose_samples(&screen);
    for (guint way = 0; way < 3; way++)
        screen_way(&screen, samples, first, way);
    g_autoptr(GArray) orders = fm_blocks_orders(options->catalog, entrant->prog);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    for (guint i = 0; samples->len > 0 && i < orders->len; i++)
        g_ptr_array_add(inputs,
                        fm_trailer_write(samples->pdata[0], &g_array_index(orders, FmTrailer, i)));
    screen.deadline = MIN(deadline, fm_deadline_in(0.5));
    g_array_unref(run(&screen, inputs, true));
}
