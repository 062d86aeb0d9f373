#include "patch/check/neighbours.h"

#include "base/limits.h"

enum {
    POSITIONS = 48, /* in a longer input, those at both ends */
    MILD_POSITIONS = 10,
    LONGEST_CUT = 80,
    LONGEST_GROWTH = 4096,
    MOST_BYTES = 32 * 1024 * 1024,
};

typedef struct {
    const guint8 *data;
    gsize size;
    guint most;
    GPtrArray *made;
    GHashTable *seen;
} Maker;

static Maker start(GBytes *input, guint most)
{
    Maker maker = {g_bytes_get_data(input, NULL), g_bytes_get_size(input), most, fm_inputs_new(),
                   g_hash_table_new(g_bytes_hash, g_bytes_equal)};
    maker.most = MIN(most, MOST_BYTES / (maker.size + 1));
    g_hash_table_add(maker.seen, input);
    return maker;
}

static GPtrArray *finish(Maker *maker)
{
    g_hash_table_unref(maker->seen);
    return maker->made;
}

/* Adds the input with `count` times `byte` in place of the `length` bytes at `at`. */
static void splice(Maker *maker, gsize at, gsize length, guint8 byte, gsize count)
{
    if (maker->made->len >= maker->most || at + length > maker->size ||
        maker->size + count > FM_LIMIT_INPUT)
        return;
    GString *text = g_string_new_len((const char *)maker->data, maker->size);
    g_autofree char *filler = g_strnfill(count, (char)byte);
    g_string_insert_len(g_string_erase(text, at, length), at, filler, count);
    g_autoptr(GBytes) input = g_string_free_to_bytes(text);
    if (g_hash_table_contains(maker->seen, input))
        return;
    g_hash_table_add(maker->seen, input);
    g_ptr_array_add(maker->made, g_steal_pointer(&input));
}

static gsize position(const Maker *maker, gsize index, gsize count)
{
    return maker->size <= count || index < count / 2 ? index : maker->size - (count - index);
}

static void vary_length(Maker *maker)
{
    gsize middle = maker->size / 2;
    guint8 byte = maker->size > 0 ? maker->data[middle] : 'A';
    for (gsize count = 1; count <= LONGEST_GROWTH; count += count < 4 ? 1 : count) {
        splice(maker, middle, 0, byte, count);
        splice(maker, maker->size, 0, 'A', count);
    }
    for (gsize cut = 1; cut <= maker->size; cut += cut < LONGEST_CUT ? 1 : cut / 4) {
        splice(maker, maker->size - cut, cut, 0, 0);
        splice(maker, (maker->size - cut) / 2, cut, 0, 0);
    }
}

GPtrArray *fm_neighbours_all(GBytes *input, const FmCrash *crash, guint most)
{
    Maker maker = start(input, most);
    vary_length(&maker);
    gsize count = MIN(maker.size, POSITIONS);
    for (gsize index = 0; index < count; index++) {
        gsize at = position(&maker, index, POSITIONS);
        splice(&maker, at, 1, maker.data[at] + 1, 1);
        splice(&maker, at, 1, maker.data[at] - 1, 1);
        splice(&maker, at, 1, 0, 0);
        splice(&maker, at, 0, maker.data[at], 1);
    }
    guint8 bytes = crash->region_size;
    guint8 elements = crash->region_size / MAX(crash->access_size, 1);
    const guint8 values[] = {elements, elements + 1, elements - 1, bytes, bytes + 1, 0xff, 0,
                             0x80,     0x7f,         'A',          '0',   '9',       1,    4,
                             8,        10,           16,           32,    64,        100};
    for (size_t value = 0; value < G_N_ELEMENTS(values); value++) {
        for (gsize index = 0; index < count; index++)
            splice(&maker, position(&maker, index, POSITIONS), 1, values[value], 1);
    }
    return finish(&maker);
}

GPtrArray *fm_neighbours_mild(GBytes *input)
{
    Maker maker = start(input, G_MAXUINT);
    const gsize cuts[] = {1, maker.size / 4, maker.size / 2, maker.size * 3 / 4};
    for (size_t at = 0; maker.size > 0 && at < G_N_ELEMENTS(cuts); at++) {
        splice(&maker, maker.size - cuts[at], cuts[at], 0, 0);
        splice(&maker, (maker.size - cuts[at]) / 2, cuts[at], 0, 0);
    }
    for (gsize index = 0; index < MIN(maker.size, MILD_POSITIONS); index++) {
        splice(&maker, position(&maker, index, MILD_POSITIONS), 1, 1, 1);
        splice(&maker, position(&maker, index, MILD_POSITIONS), 1, '1', 1);
    }
    return finish(&maker);
}
