#include "cause/bytes.h"

#include "cause/condition.h"

enum {
    MOST_BYTES = 96,
    LONGEST_NUMBER = 10,
};

/* The neighbours for each byte. */
enum {
    GROWN,
    ZERO,
    SHRUNK,
    CHANGES
};

#define INPUT_SECONDS 1.0

static const FmCrash *same_crash(const FmExamined *examined, const FmCrash *crash)
{
    FM_EACH(const FmCrash, other, examined->crashes)
        if (g_strcmp0(other->id, crash->id) == 0)
            return other;
    return NULL;
}

static GBytes *with_byte(GBytes *input, gsize at, guint8 value)
{
    gsize size;
    const void *data = g_bytes_get_data(input, &size);
    guint8 *copy = g_memdup2(data, size);
    copy[at] = value;
    return g_bytes_new_take(copy, size);
}

static FmByteEffect effect_of(const FmCrash *crash, const FmCrash *grown, const FmCrash *zero)
{
    if (grown && grown->region_size == crash->region_size &&
        (grown->region_offset != crash->region_offset || grown->access_size != crash->access_size ||
         (crash->recovered && g_strcmp0(grown->message, crash->message) != 0)))
        return FM_BYTE_MOVES;
    return !grown ? FM_BYTE_NEEDED : zero ? FM_BYTE_IDLE : FM_BYTE_LARGE;
}

/* FmExamined for the input, and then for the CHANGES of each of its first bytes. Or NULL. */
static GPtrArray *run_neighbours(FmExaminer *examiner, GBytes *input, gsize most,
                                 FmDeadline deadline)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_ref(input));
    for (gsize at = 0; at < MIN(size, most); at++) {
        const guint8 values[CHANGES] = {
            [GROWN] = data[at] + (data[at] == G_MAXUINT8 ? -2 : 1), [SHRUNK] = data[at] - 1};
        for (int i = 0; i < CHANGES; i++)
            g_ptr_array_add(inputs, with_byte(input, at, values[i]));
    }
    return fm_examiner_trace(examiner, inputs, INPUT_SECONDS, deadline);
}

static GByteArray *effects_of(const GPtrArray *results, const FmCrash *crash)
{
    GByteArray *effects = g_byte_array_new();
    for (guint at = 1; results && at < results->len; at += CHANGES) {
        const FmExamined *grown = results->pdata[at + GROWN], *zero = results->pdata[at + ZERO];
        if (zero->end == FM_REPLAY_NOT_RUN)
            break;
        g_byte_array_append(
            effects, &(guint8){effect_of(crash, same_crash(grown, crash), same_crash(zero, crash))},
            1);
    }
    return effects;
}

GByteArray *fm_bytes_probe(FmExaminer *examiner, const FmCrash *crash, GBytes *input, gsize most,
                           FmDeadline deadline)
{
    g_autoptr(GPtrArray) results = run_neighbours(examiner, input, most, deadline);
    return effects_of(results, crash);
}

static void find_value(const GByteArray *effects, GBytes *input, FmEvidence *evidence)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    int start = 0, end = 0;
    for (guint at = 0; effects->len == size && at < size; at++) {
        /* A zero in a text only ends it. */
        if (effects->data[at] == FM_BYTE_MOVES ||
            (effects->data[at] == FM_BYTE_LARGE && !g_ascii_isprint(data[at]))) {
            start = end ? start : (int)at;
            end = (int)at + 1;
        }
    }
    evidence->first_byte = start;
    evidence->end_byte = end - start <= LONGEST_NUMBER ? end : 0;
}

static const FmFrame *look_up(guint64 offset, void *frames)
{
    return g_hash_table_lookup(frames, &offset);
}

void fm_bytes_explain(FmExaminer *examiner, const FmCrash *crash, GBytes *input,
                      FmEvidence *evidence, FmDeadline deadline)
{
    g_autoptr(GPtrArray) results = run_neighbours(examiner, input, MOST_BYTES, deadline);
    if (!results || !same_crash(results->pdata[0], crash))
        return;
    g_autoptr(GByteArray) effects = effects_of(results, crash);
    if (crash->bounds->len > 0)
        find_value(effects, input, evidence);
    g_autoptr(GArray) neighbours = g_array_new(false, false, sizeof(FmNeighbour));
    FM_EACH(const FmExamined, examined, results) {
        FmNeighbour neighbour = {examined->comparisons, same_crash(examined, crash) != NULL};
        if (neighbour.crashes || examined->end == FM_REPLAY_CLEAN)
            g_array_append_val(neighbours, neighbour);
    }
    g_autoptr(GArray) offsets =
        fm_condition_offsets(((const FmExamined *)results->pdata[0])->comparisons);
    g_autoptr(GHashTable) frames = fm_examiner_locate(examiner, offsets, deadline);
    fm_condition_find(neighbours, crash->stack, look_up, frames, &evidence->condition);
}
