#include "triage/triage.h"

#include "sandbox/sequence.h"
#include "triage/kind.h"

enum {
    BATCH = 12, /* candidates for one start of the target */
    MOST_REPLAYS = 1200,
    MOST_DIRECTIVES = 8,
};

typedef struct {
    FmExaminer *examiner;
    const FmCrash *crash;
    FmDeadline deadline;
    double timeout;
    GBytes *best;
    int replays;
} Search;

/* It has to be the input's gravest fault, or the reproducer would show another bug. */
static bool shows_bug(const Search *search, const FmExamined *examined)
{
    const FmCrash *wanted = search->crash;
    if (!examined->crash || examined->end == FM_REPLAY_TIMEOUT ||
        examined->crash->recovered != wanted->recovered)
        return false;
    g_autofree char *wanted_route = fm_crash_route(wanted);
    FM_EACH(const FmCrash, crash, examined->crashes) {
        /* Through other callers, it may be a bug that the base had too. */
        g_autofree char *route = fm_crash_route(crash);
        if (strcmp(route, wanted_route) == 0 && strcmp(crash->type, wanted->type) == 0 &&
            !fm_kind_is_graver(wanted, crash))
            return true;
    }
    return false;
}

static GPtrArray *replay(Search *search, const GPtrArray *inputs)
{
    search->replays += (int)inputs->len;
    return fm_examiner_run(search->examiner, inputs, search->timeout, search->deadline, NULL);
}

/* Whether `best` shows the bug twice more. Suits the time limit of candidates to it. */
static bool is_reliable(Search *search)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, search->best);
    g_ptr_array_add(inputs, search->best);
    g_autoptr(GPtrArray) results = replay(search, inputs);
    if (!results || !shows_bug(search, results->pdata[0]) || !shows_bug(search, results->pdata[1]))
        return false;
    search->timeout = 0.2 + 4 * ((const FmExamined *)results->pdata[0])->seconds;
    return true;
}

/* The bytes of an input, or the inputs of a sequence. */
static gsize count_units(GBytes *input)
{
    guint inputs = fm_sequence_length(input);
    return inputs ? inputs : g_bytes_get_size(input);
}

static GBytes *without(GBytes *input, gsize start, gsize length)
{
    if (fm_sequence_length(input) > 0) {
        g_autoptr(GPtrArray) inputs = fm_sequence_split(input);
        g_ptr_array_remove_range(inputs, start, length);
        return fm_sequence_join(inputs, 0);
    }
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    GByteArray *rest = g_byte_array_sized_new(size);
    g_byte_array_append(rest, data, start);
    g_byte_array_append(rest, data + start + length, size - start - length);
    return g_byte_array_free_to_bytes(rest);
}

static bool may_go_on(const Search *search)
{
    return search->replays < MOST_REPLAYS && !fm_deadline_passed(search->deadline);
}

/* Tries to drop each piece of `length` bytes, from the end, where most of what is idle lies. */
static void drop_pieces(Search *search, gsize length)
{
    for (gsize end = count_units(search->best); end >= length && may_go_on(search);) {
        g_autoptr(GPtrArray) candidates = fm_inputs_new();
        while (candidates->len < BATCH && (candidates->len + 1) * length <= end)
            g_ptr_array_add(candidates,
                            without(search->best, end - (candidates->len + 1) * length, length));
        g_autoptr(GPtrArray) results = replay(search, candidates);
        for (guint i = 0; i < candidates->len; i++) {
            end -= length;
            if (results && shows_bug(search, results->pdata[i])) {
                g_bytes_unref(search->best);
                search->best = g_bytes_ref(candidates->pdata[i]);
                break;
            }
        }
    }
}

/* The fewest directives crash only by what this build left on the stack. More crash any build. */
static void repeat_directive(Search *search)
{
    gsize size;
    const char *data = g_bytes_get_data(search->best, &size);
    const char *first = size > 0 ? memchr(data, '%', size) : NULL;
    g_autoptr(GPtrArray) candidates = fm_inputs_new();
    for (int count = MOST_DIRECTIVES; first && count > 0; count /= 2) {
        GString *text = g_string_new_len(data, (gssize)size);
        for (int i = 0; i < count; i++)
            g_string_insert(text, first - data, i % 2 ? "%s" : "%n");
        g_ptr_array_add(candidates, g_string_free_to_bytes(text));
    }
    g_autoptr(GPtrArray) results = replay(search, candidates);
    for (guint i = 0; results && i < results->len; i++) {
        if (shows_bug(search, results->pdata[i])) {
            g_bytes_unref(search->best);
            search->best = g_bytes_ref(candidates->pdata[i]);
            return;
        }
    }
}

GBytes *fm_examiner_minimise(FmExaminer *examiner, const FmCrash *crash, GBytes *input,
                             FmDeadline deadline)
{
    if (crash->sampled || fm_kind_has(crash, "identity", "cycle"))
        return g_bytes_ref(input);
    Search search = {examiner, crash, fm_deadline_share(deadline, 0.9), 0, g_bytes_ref(input)};
    if (!is_reliable(&search))
        return search.best;
    /* Halving lengths first; then short ones, for such things as a pair of brackets' contents. */
    gsize size = count_units(input);
    for (gsize length = size > 1 ? (gsize)1 << (g_bit_storage(size - 1) - 1) : 1; length > 0;
         length /= 2)
        drop_pieces(&search, length);
    for (gsize before = size; count_units(search.best) < before && may_go_on(&search);) {
        before = count_units(search.best);
        for (gsize length = 3; length > 0; length--)
            drop_pieces(&search, length);
    }
    search.deadline = deadline;
    if (strcmp(crash->type, "format-string") == 0 && !fm_sequence_length(input))
        repeat_directive(&search);
    if (search.best == input || is_reliable(&search))
        return search.best;
    g_bytes_unref(search.best);
    return g_bytes_ref(input);
}
