#include "campaign/exchange.h"

#include <string.h>

#include "base/limits.h"
#include "base/lock.h"
#include "prog/trailer.h"

enum {
    SHORTEST_DATA = 4,
    MOST_DATA = 300, /* in one offer, as is the next */
    MOST_INPUTS = 1500,
    USUAL_LINES = 4 /* a program's first command lines are the common shapes */
};

#define MOST_BYTES (64 * FM_MIB)

struct FmExchange {
    GMutex lock;
    GPtrArray *data;     /* GBytes, the oldest first */
    GHashTable *finders; /* each of those to the interned name of its finder, or NULL */
    GHashTable *offered; /* a harness's interned name to how much of `data` it has been offered */
    gsize bytes;
};

FmExchange *fm_exchange_new(void)
{
    FmExchange *exchange = g_new0(FmExchange, 1);
    g_mutex_init(&exchange->lock);
    exchange->data = fm_inputs_new();
    exchange->finders = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    exchange->offered = g_hash_table_new(NULL, NULL);
    return exchange;
}

void fm_exchange_free(FmExchange *exchange)
{
    g_hash_table_unref(exchange->offered);
    g_hash_table_unref(exchange->finders);
    g_ptr_array_unref(exchange->data);
    g_mutex_clear(&exchange->lock);
    g_free(exchange);
}

void fm_exchange_give(FmExchange *exchange, const char *finder, const GPtrArray *inputs)
{
    FM_LOCK(&exchange->lock);
    FM_EACH(GBytes, input, inputs) {
        g_autoptr(GBytes) data = g_bytes_new_from_bytes(input, 0, fm_trailer_start(input));
        if (g_bytes_get_size(data) < SHORTEST_DATA || exchange->bytes > MOST_BYTES ||
            g_hash_table_contains(exchange->finders, data))
            continue;
        exchange->bytes += g_bytes_get_size(input);
        g_hash_table_insert(exchange->finders, data, (char *)g_intern_string(finder));
        g_ptr_array_add(exchange->data, g_steal_pointer(&data));
    }
}

static GPtrArray *take_news(FmExchange *exchange, const char *name)
{
    FM_LOCK(&exchange->lock);
    GPtrArray *news = fm_inputs_new();
    guint first = GPOINTER_TO_UINT(g_hash_table_lookup(exchange->offered, name));
    for (guint i = exchange->data->len; i-- > first && news->len < MOST_DATA;)
        if (g_hash_table_lookup(exchange->finders, exchange->data->pdata[i]) != name)
            g_ptr_array_add(news, g_bytes_ref(exchange->data->pdata[i]));
    g_hash_table_insert(exchange->offered, (char *)name, GUINT_TO_POINTER(exchange->data->len));
    return news;
}

/* These have one call at the most. */
static void add_once(GArray *trailers, FmTrailer trailer)
{
    for (guint i = 0; i < trailers->len; i++) {
        const FmTrailer *other = &g_array_index(trailers, FmTrailer, i);
        if (other->call_count == trailer.call_count &&
            memcmp(other->options, trailer.options, sizeof trailer.options) == 0 &&
            memcmp(other->calls, trailer.calls, sizeof *trailer.calls) == 0)
            return;
    }
    g_array_append_val(trailers, trailer);
}

/* A program's options decide how it reads, and a library's further calls do not. */
static GArray *list_trailers(const FmHarness *harness, const GPtrArray *sample)
{
    GArray *trailers = g_array_new(false, true, sizeof(FmTrailer));
    g_array_set_size(trailers, 1);
    bool is_program = harness->origin == FM_ORIGIN_PROGRAM;
    for (guint line = 1; is_program && line < USUAL_LINES; line++)
        add_once(trailers, (FmTrailer){{(guint8)line}});
    for (guint i = 0; i < sample->len && (is_program || harness->origin == FM_ORIGIN_GENERATED);
         i++) {
        FmTrailer whole = fm_trailer_read(sample->pdata[i]), part = {0};
        memcpy(part.options, whole.options, sizeof part.options);
        if (is_program && whole.call_count > 0)
            *fm_trailer_add(&part, 0) = whole.calls[i % whole.call_count];
        add_once(trailers, part);
    }
    return trailers;
}

GPtrArray *fm_exchange_offer(FmExchange *exchange, const FmHarness *harness,
                             const GPtrArray *sample)
{
    g_autoptr(GPtrArray) news = take_news(exchange, g_intern_string(harness->name));
    g_autoptr(GArray) trailers = list_trailers(harness, sample);
    GPtrArray *inputs = fm_inputs_new();
    guint each = MIN(MOST_INPUTS / MAX(news->len, 1), trailers->len), turn = 0;
    FM_EACH(GBytes, data, news) {
        g_ptr_array_add(inputs, g_bytes_ref(data));
        for (guint i = 1; i < each; i++)
            g_ptr_array_add(
                inputs, fm_trailer_write(data, &g_array_index(trailers, FmTrailer,
                                                              1 + turn++ % (trailers->len - 1))));
    }
    return inputs;
}
