#include "campaign/focus.h"

#include "base/lock.h"
#include "prog/trailer.h"
#include "triage/symbols.h"

enum {
    NEAR_LINES = 3,
    MOST_KEPT = 256,
    MOST_CUT = 64,
    CUTS = 32
};

typedef enum {
    FAR,
    IN_FUNCTION,
    AT_LINE
} Nearness;

struct FmFocus {
    const FmTarget *target;
    FmMerger *merger;
    guint32 best; /* Nearness */
    GMutex lock;  /* for `nearest` */
    GPtrArray *nearest;
};

static bool has_line_within(const GPtrArray *changed, const char *path, int first, int last)
{
    FM_EACH(const FmLines, file, changed) {
        for (guint i = 0; g_strcmp0(file->path, path) == 0 && i < file->lines->len; i++) {
            int line = (int)g_array_index(file->lines, guint32, i);
            if (line >= first && line <= last)
                return true;
        }
    }
    return false;
}

static Nearness nearness_of(const GPtrArray *frames, const GPtrArray *changed,
                            const GPtrArray *touched)
{
    Nearness best = FAR;
    FM_EACH(const FmFrame, frame, frames) {
        FM_EACH(const FmFunction, function, touched) {
            if (frame->line < function->line || frame->line > function->end_line ||
                g_strcmp0(frame->path, function->path) != 0)
                continue;
            if (has_line_within(changed, frame->path, frame->line - NEAR_LINES,
                                frame->line + NEAR_LINES))
                return AT_LINE;
            best = IN_FUNCTION;
        }
    }
    return best;
}

static bool weigh_edges(FmFocus *focus, const GPtrArray *changed, const GPtrArray *touched,
                        FmDeadline deadline)
{
    g_autoptr(GBytes) file = fm_merger_places(focus->merger, deadline);
    gsize size = 0;
    const guint64 *places = file ? g_bytes_get_data(file, &size) : NULL;
    g_autoptr(GPtrArray) addresses = fm_strings_new();
    for (gsize i = 0; i < size / sizeof *places; i++)
        g_ptr_array_add(addresses, g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x",
                                                   focus->target->program, places[i]));
    FmSymbols *symbols = fm_symbols_new(focus->target);
    fm_symbols_want(symbols, addresses);
    bool is_loaded = fm_symbols_load(symbols, deadline, NULL), is_any_near = false;
    g_autoptr(GByteArray) weights = g_byte_array_new();
    for (guint i = 0; is_loaded && i < addresses->len; i++) {
        guint8 weight =
            nearness_of(fm_symbols_frames(symbols, addresses->pdata[i]), changed, touched);
        g_byte_array_append(weights, &weight, 1);
        is_any_near |= weight != FAR;
    }
    fm_symbols_free(symbols);
    return is_any_near && fm_merger_weigh(focus->merger, weights);
}

FmFocus *fm_focus_new(const FmTarget *target, const FmCampaignOptions *options, FmDeadline deadline)
{
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    FM_EACH(FmFunction, function, options->functions)
        if (has_line_within(options->changed, function->path, function->line, function->end_line))
            g_ptr_array_add(touched, function);
    FmMerger *merger = touched->len > 0 ? fm_merger_new(target, NULL) : NULL;
    if (!merger)
        return NULL;
    FmFocus *focus = g_new(FmFocus, 1);
    *focus = (FmFocus){target, merger, IN_FUNCTION, .nearest = fm_inputs_new()};
    g_mutex_init(&focus->lock);
    if (!weigh_edges(focus, options->changed, touched, deadline))
        g_clear_pointer(&focus, fm_focus_free);
    return focus;
}

void fm_focus_free(FmFocus *focus)
{
    fm_merger_free(focus->merger);
    g_ptr_array_unref(focus->nearest);
    g_mutex_clear(&focus->lock);
    g_free(focus);
}

GPtrArray *fm_focus_add(FmFocus *focus, const GPtrArray *inputs, FmDeadline deadline)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GArray) results =
        fm_merger_run(focus->merger, inputs, fm_allowance_usual(), failures, deadline, NULL);
    GPtrArray *added = fm_inputs_new();
    FM_LOCK(&focus->lock);
    for (guint i = 0; results && i < results->len; i++) {
        const FmMerged *result = &g_array_index(results, FmMerged, i);
        if (result->verdict == FM_MERGE_FAILED || result->weight < focus->best)
            continue;
        if (result->weight > focus->best) {
            g_ptr_array_set_size(added, 0);
            g_ptr_array_set_size(focus->nearest, 0);
            focus->best = result->weight;
        }
        g_ptr_array_add(added, g_bytes_ref(inputs->pdata[i]));
    }
    fm_inputs_add_all(focus->nearest, added);
    while (focus->nearest->len > MOST_KEPT)
        g_ptr_array_remove_index_fast(focus->nearest,
                                      g_random_int_range(0, (int)focus->nearest->len));
    return added;
}

FmScratch *fm_focus_lend(FmFocus *focus)
{
    FM_LOCK(&focus->lock);
    g_autoptr(FmScratch) folder =
        focus->nearest->len ? fm_folder_make_unique(focus->target->scratch, "focus", NULL) : NULL;
    for (guint i = 0; folder && i < focus->nearest->len; i++) {
        g_autofree char *path = fm_file_store(folder, focus->nearest->pdata[i], NULL);
        if (!path)
            return NULL;
    }
    return g_steal_pointer(&folder);
}

static GBytes *cut_data(GBytes *input, gsize length)
{
    GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(input));
    g_byte_array_remove_range(bytes, length, fm_trailer_start(input) - length);
    return g_byte_array_free_to_bytes(bytes);
}

GPtrArray *fm_focus_cut(const GPtrArray *inputs)
{
    GPtrArray *cuts = fm_inputs_new();
    guint count = MIN(inputs->len, MOST_CUT);
    for (guint i = 0; i < count; i++) {
        GBytes *input = inputs->pdata[i * inputs->len / count];
        gsize size = fm_trailer_start(input);
        for (gsize less = 1; less < size; less += less < CUTS ? 1 : size / CUTS + 1)
            g_ptr_array_add(cuts, cut_data(input, size - less));
    }
    return cuts;
}
