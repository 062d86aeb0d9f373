#include "seeds/inflate.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "mutators/mutator.h"

#define ATTEMPTS_EACH 4

/* Smaller sizes still end in time where the work grows with the square of the depth. */
static const gsize sizes[] = {FM_MIB,     256 * FM_KIB, FM_MIB, FM_MIB,
                              2 * FM_MIB, 256 * FM_KIB, FM_MIB, 4 * FM_MIB};

/* The shorter of two, since fewer bytes between the repeated parts give more depth. */
static GBytes *pick(const GPtrArray *corpus, GRand *random)
{
    GBytes *first = corpus->pdata[g_rand_int_range(random, 0, corpus->len)];
    GBytes *second = corpus->pdata[g_rand_int_range(random, 0, corpus->len)];
    return g_bytes_get_size(first) < g_bytes_get_size(second) ? first : second;
}

GPtrArray *fm_seeds_inflate(const GPtrArray *corpus, guint count, guint32 seed)
{
    GPtrArray *inputs = fm_inputs_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (guint i = 0; corpus->len > 0 && i < count * ATTEMPTS_EACH && inputs->len < count; i++) {
        gsize limit = sizes[inputs->len % G_N_ELEMENTS(sizes)];
        gsize size = 0;
        const void *original = g_bytes_get_data(pick(corpus, random), &size);
        if (size == 0 || size > limit / 2)
            continue;
        g_autofree guint8 *data = memcpy(g_malloc(limit), original, size);
        size = fm_mutator_inflate(data, size, limit, g_rand_int(random));
        if (size > 0)
            g_ptr_array_add(inputs, g_bytes_new_take(g_steal_pointer(&data), size));
    }
    return inputs;
}
