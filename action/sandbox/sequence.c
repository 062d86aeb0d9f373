#include "sandbox/sequence.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "runtime/protocol.h"

#define MARKER_SIZE (sizeof FM_SEQUENCE_MARKER - 1)

static bool is_sequence(GBytes *input)
{
    gsize size;
    const void *data = g_bytes_get_data(input, &size);
    return size >= MARKER_SIZE && memcmp(data, FM_SEQUENCE_MARKER, MARKER_SIZE) == 0;
}

GPtrArray *fm_sequence_read(GBytes *bytes, gsize start)
{
    GPtrArray *inputs = fm_inputs_new();
    gsize size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    for (gsize at = start; size - at >= sizeof(guint32);) {
        guint32 length;
        memcpy(&length, data + at, sizeof length);
        at += sizeof length;
        length = MIN(length, size - at);
        g_ptr_array_add(inputs, g_bytes_new(data + at, length));
        at += length;
    }
    return inputs;
}

GPtrArray *fm_sequence_split(GBytes *input)
{
    if (is_sequence(input))
        return fm_sequence_read(input, MARKER_SIZE);
    GPtrArray *inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_ref(input));
    return inputs;
}

guint fm_sequence_length(GBytes *input)
{
    g_autoptr(GPtrArray) inputs = is_sequence(input) ? fm_sequence_split(input) : NULL;
    return inputs ? inputs->len : 0;
}

GBytes *fm_sequence_join(const GPtrArray *inputs, guint first)
{
    GString *joined = g_string_new(FM_SEQUENCE_MARKER);
    for (guint i = first; i < inputs->len; i++) {
        gsize size;
        const char *data = g_bytes_get_data(inputs->pdata[i], &size);
        guint32 length = size;
        g_string_append_len(joined, (const char *)&length, sizeof length);
        g_string_append_len(joined, data, (gssize)size);
    }
    return g_string_free_to_bytes(joined);
}
