#include "prog/trailer.h"

#include <string.h>

#define OPTIONS "\377OPT"
#define CALLS "\377API"
#define MARKER_SIZE 4

/* Cuts `*size` at a marker, and returns what followed it, or NULL. */
static const guint8 *take(const guint8 *data, gsize *size, const char *marker, gsize *length)
{
    const guint8 *at = *size ? memmem(data, *size, marker, MARKER_SIZE) : NULL;
    *length = at ? *size - (gsize)(at - data) - MARKER_SIZE : 0;
    *size = at ? (gsize)(at - data) : *size;
    return at ? at + MARKER_SIZE : NULL;
}

FmTrailer fm_trailer_read(GBytes *input)
{
    FmTrailer trailer = {0};
    gsize size, length;
    const guint8 *data = g_bytes_get_data(input, &size), *calls = take(data, &size, CALLS, &length);
    trailer.names_calls = calls != NULL;
    trailer.call_count = MIN(length / sizeof(FmTrailerCall), FM_TRAILER_MOST_CALLS);
    if (calls)
        memcpy(trailer.calls, calls, trailer.call_count * sizeof(FmTrailerCall));
    const guint8 *options = take(data, &size, OPTIONS, &length);
    if (options)
        memcpy(trailer.options, options, MIN(length, sizeof trailer.options));
    return trailer;
}

gsize fm_trailer_start(GBytes *input)
{
    gsize size, length;
    const guint8 *data = g_bytes_get_data(input, &size);
    take(data, &size, CALLS, &length);
    take(data, &size, OPTIONS, &length);
    return size;
}

GBytes *fm_trailer_write(GBytes *input, const FmTrailer *trailer)
{
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, g_bytes_get_data(input, NULL), fm_trailer_start(input));
    guint count = sizeof trailer->options;
    while (count > 0 && trailer->options[count - 1] == 0)
        count--;
    if (count > 0)
        g_byte_array_append(g_byte_array_append(bytes, (const guint8 *)OPTIONS, MARKER_SIZE),
                            trailer->options, count);
    if (trailer->names_calls)
        g_byte_array_append(g_byte_array_append(bytes, (const guint8 *)CALLS, MARKER_SIZE),
                            (const guint8 *)trailer->calls,
                            trailer->call_count * sizeof(FmTrailerCall));
    return g_byte_array_free_to_bytes(bytes);
}

FmTrailerCall *fm_trailer_add(FmTrailer *trailer, guint block)
{
    trailer->names_calls = true;
    if (trailer->call_count == FM_TRAILER_MOST_CALLS)
        return NULL;
    FmTrailerCall *call = &trailer->calls[trailer->call_count++];
    *call = (FmTrailerCall){{block & G_MAXUINT8, (block >> 8) & G_MAXUINT8}};
    return call;
}

guint fm_trailer_block(const FmTrailerCall *call, guint count)
{
    guint slots = 1;
    while (slots < count)
        slots *= 2;
    return (call->block[0] | call->block[1] << 8) % slots % count;
}

int fm_trailer_number(guint8 byte)
{
    int small = byte - FM_TRAILER_GUESS;
    return small <= 120 ? small : 1 << (small - 114);
}
