/*
 * Each of a file's first bytes is set to its neighbours and its extremes. Each is also taken for
 * the length of what follows, and that is cut to nothing or to one byte, so that the rest of the
 * file stays valid. A bug that such data causes may show only in a later call, so the changed files
 * also get the harness's blocks, a few at a time. In a longer text the first bytes are a heading,
 * so its numbers are changed in their place. A program's file is also tried with the options that
 * other files have.
 */
#include "campaign/walk.h"

#include <string.h>

#include "base/lock.h"
#include "base/log.h"
#include "campaign/fuzz_target_state.h"
#include "prog/print.h"
#include "prog/trailer.h"

enum {
    WALKED_BYTES = 128,
    WALKED_NUMBERS = 96,
    FEW_NUMBERS = 8,
    MOST_OPTION_SETS = 96,
    BATCH = 1000,
    MOST_SETTINGS = 9,
    BLOCKS_AT_A_TIME = 8,
    MOST_BLOCK_TURNS = 8, /* for one input */
};

typedef struct {
    GArray *settings; /* guint16 that the harness passes, and may check the input against */
    GArray *blocks;   /* guint: those that are in use */
    guint next_block;
    GPtrArray *option_sets; /* GBytes: trailers alone */
    GPtrArray *inputs;
} Walk;

static void read_prog(Walk *walk, const FmProg *prog)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(prog->ops);
    FM_EACH(const FmOp, op, ops) {
        FM_EACH(const FmValue, value, op->arguments) {
            guint64 number;
            if (value->text && walk->settings->len < MOST_SETTINGS &&
                g_ascii_string_to_unsigned(value->text, 10, G_MAXUINT8 + 1, G_MAXUINT16, &number,
                                           NULL))
                g_array_append_vals(walk->settings, &(guint16){(guint16)number}, 1);
        }
    }
    for (guint i = 0; i < prog->blocks->len; i++)
        if (((const FmOp *)prog->blocks->pdata[i])->body->len > 0)
            g_array_append_val(walk->blocks, i);
}

static void read_option_sets(Walk *walk, FmCorpus *corpus)
{
    g_autoptr(GPtrArray) sample = fm_corpus_sample(corpus, 2 * FM_FUZZ_TARGET_SAMPLE);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    FM_EACH(GBytes, input, sample) {
        FmTrailer trailer = fm_trailer_read(input);
        g_autoptr(GBytes) set = fm_trailer_write(nothing, &trailer);
        if (trailer.call_count <= 2 && walk->option_sets->len < MOST_OPTION_SETS &&
            !g_ptr_array_find_with_equal_func(walk->option_sets, set, g_bytes_equal, NULL))
            g_ptr_array_add(walk->option_sets, g_steal_pointer(&set));
    }
}

/* `input` with `count` bytes in place of the `length` at `at`; NULL where that changes nothing. */
static GBytes *splice(GBytes *input, gsize at, gsize length, const void *bytes, gsize count)
{
    gsize size;
    const char *data = g_bytes_get_data(input, &size);
    if (at + length > fm_trailer_start(input) ||
        (length == count && memcmp(data + at, bytes, count) == 0))
        return NULL;
    GString *text =
        g_string_erase(g_string_new_len(data, (gssize)size), (gssize)at, (gssize)length);
    return g_string_free_to_bytes(g_string_insert_len(text, (gssize)at, bytes, (gssize)count));
}

/* Takes `input`, which may be NULL. */
static void add(Walk *walk, GBytes *input)
{
    if (input)
        g_ptr_array_add(walk->inputs, input);
}

static void add_with_blocks(Walk *walk, GBytes *input, guint turns)
{
    guint count = walk->blocks->len;
    for (guint turn = 0; input && turn < turns && turn * BLOCKS_AT_A_TIME < count; turn++) {
        FmTrailer trailer = fm_trailer_read(input);
        trailer.call_count = 0;
        while (trailer.call_count < MIN(count, BLOCKS_AT_A_TIME))
            fm_trailer_add(&trailer,
                           g_array_index(walk->blocks, guint, walk->next_block++ % count));
        add(walk, fm_trailer_write(input, &trailer));
    }
}

/* Returns false where the input is short, or no text with numbers. */
static bool walk_numbers(Walk *walk, GBytes *input)
{
    const char *text = g_bytes_get_data(input, NULL);
    gsize size = fm_trailer_start(input), numbers = 0, controls = 0;
    for (gsize at = 0; at < size; at++) {
        numbers += g_ascii_isdigit(text[at]) && (at == 0 || !g_ascii_isdigit(text[at - 1]));
        controls += g_ascii_iscntrl(text[at]) && !g_ascii_isspace(text[at]);
    }
    if (size <= WALKED_BYTES || numbers < FEW_NUMBERS || controls * 16 > size)
        return false;
    static const char *const values[] = {"0", "2", "-1", "99999"};
    for (gsize at = 0, end; at < size; at = end + 1) {
        for (end = at; end < size && g_ascii_isdigit(text[end]);)
            end++;
        if (end == at || g_random_int_range(0, (int)numbers) >= WALKED_NUMBERS)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            add(walk, splice(input, at, end - at, values[i], strlen(values[i])));
    }
    return true;
}

static void walk_bytes(Walk *walk, GBytes *input)
{
    const guint8 *data = g_bytes_get_data(input, NULL);
    for (gsize at = 0, end = MIN(fm_trailer_start(input), WALKED_BYTES); at < end; at++) {
        const guint8 values[] = {0, G_MAXUINT8, data[at] + 1, data[at] - 1};
        for (size_t i = 0; i < sizeof values; i++)
            add(walk, splice(input, at, 1, values + i, 1));
        for (guint i = 0; i < 2 * walk->settings->len; i++) {
            guint16 number = g_array_index(walk->settings, guint16, i / 2);
            add(walk,
                splice(input, at, sizeof number,
                       &(guint16){i % 2 ? GUINT16_SWAP_LE_BE(number) : number}, sizeof number));
        }
        for (guint8 left = 0; left < MIN(data[at], 2) && !g_ascii_isprint(data[at]); left++) {
            GBytes *cut = splice(input, at, 1 + data[at] - left, &left, 1);
            add_with_blocks(walk, cut, left ? MOST_BLOCK_TURNS : 1);
            add(walk, cut);
        }
    }
}

static void walk_file(Walk *walk, GBytes *input)
{
    add_with_blocks(walk, input, G_MAXUINT);
    FM_EACH(GBytes, set, walk->option_sets) {
        FmTrailer trailer = fm_trailer_read(set);
        add(walk, fm_trailer_write(input, &trailer));
    }
    if (!walk_numbers(walk, input))
        walk_bytes(walk, input);
}

/* There is seldom time for all. The latest have come furthest, and a later run starts elsewhere. */
static GBytes *next_file(FmFuzzTarget *fuzz_target)
{
    FM_LOCK(&fuzz_target->lock);
    int count = (int)fuzz_target->unwalked->len;
    if (count == 0)
        return NULL;
    return g_ptr_array_steal_index(fuzz_target->unwalked,
                                   g_random_boolean() ? count - 1 : g_random_int_range(0, count));
}

double fm_walk_pioneers(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline)
{
    if (fm_fuzz_target_forks(fuzz_target))
        return 0;
    FmDeadline start = fm_deadline_in(0), end = MIN(deadline, fm_deadline_in(seconds));
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(guint16));
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(guint));
    g_autoptr(GPtrArray) option_sets = fm_inputs_new();
    Walk walk = {settings, blocks, .option_sets = option_sets};
    if (fuzz_target->harness->origin == FM_ORIGIN_PROGRAM)
        read_option_sets(&walk, fuzz_target->corpus);
    g_autoptr(FmProg) prog = fm_prog_of(fuzz_target->harness);
    if (prog)
        read_prog(&walk, prog);
    fm_fuzz_target_gather_pioneers(fuzz_target);
    int files = 0, edges = 0;
    for (bool has_more = true; has_more && !fm_deadline_passed(end);) {
        g_autoptr(GPtrArray) inputs = walk.inputs = fm_inputs_new();
        while (has_more && inputs->len < BATCH) {
            g_autoptr(GBytes) input = next_file(fuzz_target);
            if ((has_more = input != NULL))
                walk_file(&walk, input);
            files += has_more;
        }
        g_autoptr(GPtrArray) failures = fm_failure_list_new();
        FmGain gain;
        fm_corpus_add_guests(fuzz_target->corpus, inputs, &gain, failures,
                             MIN(deadline, MAX(end, fm_deadline_in(seconds / 2))), NULL);
        fm_fuzz_target_hand_over(fuzz_target, failures);
        edges += gain.edges;
    }
    fm_log_debug("%s: walked %d files, with %d new edges", fuzz_target->harness->name, files,
                 edges);
    return fm_seconds_since(start);
}
