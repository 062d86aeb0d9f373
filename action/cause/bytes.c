#include "cause/bytes.h"

enum {
    MOST_BYTES = 96,
    LONGEST_NUMBER = 10,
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

GByteArray *fm_bytes_probe(FmExaminer *examiner, const FmCrash *crash, GBytes *input, gsize most,
                           FmDeadline deadline)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    for (gsize at = 0; at < MIN(size, most); at++) {
        g_ptr_array_add(inputs,
                        with_byte(input, at, data[at] == G_MAXUINT8 ? data[at] - 1 : data[at] + 1));
        g_ptr_array_add(inputs, with_byte(input, at, 0));
    }
    g_autoptr(GPtrArray) results =
        inputs->len ? fm_examiner_run(examiner, inputs, INPUT_SECONDS, deadline, NULL) : NULL;
    GByteArray *effects = g_byte_array_new();
    for (guint at = 0; results && at < results->len; at += 2) {
        const FmExamined *grown = results->pdata[at], *zero = results->pdata[at + 1];
        if (zero->end == FM_REPLAY_NOT_RUN)
            break;
        g_byte_array_append(
            effects, &(guint8){effect_of(crash, same_crash(grown, crash), same_crash(zero, crash))},
            1);
    }
    return effects;
}

bool fm_bytes_find_value(FmExaminer *examiner, const FmCrash *crash, GBytes *input, int *start,
                         int *end, FmDeadline deadline)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    g_autoptr(GByteArray) effects =
        fm_bytes_probe(examiner, crash, input, size <= MOST_BYTES ? size : 0, deadline);
    *start = *end = 0;
    for (guint at = 0; effects->len == size && at < size; at++) {
        /* A zero in a text only ends it. */
        if (effects->data[at] == FM_BYTE_MOVES ||
            (effects->data[at] == FM_BYTE_LARGE && !g_ascii_isprint(data[at]))) {
            *start = *end ? *start : (int)at;
            *end = (int)at + 1;
        }
    }
    return *end > 0 && *end - *start <= LONGEST_NUMBER;
}
