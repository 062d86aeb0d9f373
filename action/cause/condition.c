/*
 * For each value that the reproducer compares, the crashing inputs span a range. A clean input is
 * explained by that value if it lies outside the range. The value that explains most wins, and of
 * equals the earliest. It must explain two at least, and vary among the crashing inputs, and the
 * clean ones must lie on one side, so that it is an amount and no signature. Only clean inputs that
 * get as far as the last test before the fault count, since all others were refused for some reason
 * of their own.
 *
 * Where `count` is 17, 18 and 255 in the inputs that crash, and 0 and 16 in those that do not, the
 * result is the first comparison of `count`: "at least 17, and at most 16".
 */
#include "cause/condition.h"

#include "base/text.h"

typedef struct {
    guint64 key;
    guint64 extremes[2]; /* the least and the most that one input gave it */
} Operand;

static GArray *parse(const char *text)
{
    GArray *operands = g_array_new(false, false, sizeof(Operand));
    for (char *at = (char *)text; at && g_ascii_isxdigit(*at); at += *at == '\n') {
        Operand operand = {g_ascii_strtoull(at, &at, 16)};
        for (int i = 0; i < 2; i++)
            operand.extremes[i] = g_ascii_strtoull(at, &at, 16);
        g_array_append_val(operands, operand);
    }
    return operands;
}

GArray *fm_condition_offsets(const char *comparisons)
{
    g_autoptr(GArray) operands = parse(comparisons);
    GArray *offsets = g_array_new(false, false, sizeof(guint64));
    for (guint i = 0; i < operands->len; i++)
        g_array_append_vals(offsets, &(guint64){g_array_index(operands, Operand, i).key / 2}, 1);
    return offsets;
}

/* One input's operands by their keys. */
typedef struct {
    GArray *operands;
    GHashTable *by_key;
    bool crashes;
    bool gets_there;
} Sample;

static void clear_sample(void *data)
{
    g_hash_table_unref(((Sample *)data)->by_key);
    g_array_unref(((Sample *)data)->operands);
}

static GArray *read_samples(const GArray *neighbours)
{
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    g_array_set_clear_func(samples, clear_sample);
    for (guint i = 0; i < neighbours->len; i++) {
        const FmNeighbour *neighbour = &g_array_index(neighbours, FmNeighbour, i);
        Sample sample = {parse(neighbour->comparisons),
                         g_hash_table_new(g_int64_hash, g_int64_equal), neighbour->crashes};
        for (guint at = 0; at < sample.operands->len; at++)
            g_hash_table_add(sample.by_key, &g_array_index(sample.operands, Operand, at));
        g_array_append_val(samples, sample);
    }
    return samples;
}

/* Fills in all of `condition` but its place. It explains no clean input where it is unfit. */
static void weigh(const GArray *samples, guint64 key, int extreme, FmCondition *condition)
{
    guint64 least = G_MAXUINT64, most = 0, below = 0, above = G_MAXUINT64;
    int crashing = 0, lower = 0, higher = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        const Operand *operand = g_hash_table_lookup(sample->by_key, &key);
        if (!sample->crashes || !operand)
            continue;
        crashing++;
        least = MIN(least, operand->extremes[extreme]);
        most = MAX(most, operand->extremes[extreme]);
    }
    for (guint i = 0; least < most && i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        const Operand *operand = g_hash_table_lookup(sample->by_key, &key);
        if (sample->crashes || !sample->gets_there || !operand)
            continue;
        guint64 value = operand->extremes[extreme];
        lower += value < least;
        higher += value > most;
        below = value < least ? MAX(below, value) : below;
        above = value > most ? MIN(above, value) : above;
    }
    *condition = (FmCondition){.crashing = crashing,
                               .clean = lower && higher ? 0 : lower + higher,
                               .crashing_bound = (gint64)(lower ? least : most),
                               .clean_bound = (gint64)(lower ? below : above)};
    /* An address or a negative number tells a reader nothing, and nor does a low letter. */
    if (MAX(lower ? least : most, lower ? below : above) > G_MAXINT32 ||
        (higher ? extreme == 1 || most >= ' ' : extreme == 0))
        condition->clean = 0;
}

/* The keys of the last line before a frame's own on which the reproducer compares anything. */
static void find_last_line(const GArray *own, const FmFrame *wanted, FmLocate *locate, void *data,
                           GArray *keys)
{
    int line = 0;
    for (guint at = 0; at < own->len; at++) {
        guint64 key = g_array_index(own, Operand, at).key;
        const FmFrame *frame = locate(key / 2, data);
        if (!frame || g_strcmp0(frame->function, wanted->function) != 0 || frame->line < line ||
            frame->line >= wanted->line)
            continue;
        if (frame->line > line)
            g_array_set_size(keys, 0);
        line = frame->line;
        g_array_append_val(keys, key);
    }
}

void fm_condition_find(const GArray *neighbours, const GPtrArray *stack, FmLocate *locate,
                       void *data, FmCondition *condition)
{
    g_autoptr(GArray) samples = read_samples(neighbours);
    const GArray *own = g_array_index(samples, Sample, 0).operands;
    g_autoptr(GArray) last = g_array_new(false, false, sizeof(guint64));
    for (guint i = 0; i < stack->len && last->len == 0; i++)
        find_last_line(own, stack->pdata[i], locate, data, last);
    for (guint i = 0; i < samples->len; i++) {
        Sample *sample = &g_array_index(samples, Sample, i);
        for (guint at = 0; at < last->len; at++)
            sample->gets_there |=
                g_hash_table_contains(sample->by_key, &g_array_index(last, guint64, at));
    }
    for (guint at = 0; at < 2 * own->len; at++) {
        guint64 key = g_array_index(own, Operand, at / 2).key;
        const FmFrame *frame = locate(key / 2, data);
        FmCondition candidate = {0};
        if (frame)
            weigh(samples, key, at % 2 == 0, &candidate);
        if (candidate.clean > MAX(condition->clean, 1)) {
            candidate.place = *frame;
            fm_record_assign(&fm_condition_type, condition, &candidate);
        }
    }
}
