/* Seeded property tests of the mutators. Every buffer has its exact size, for the sanitizer. */
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "mutators/kinds.h"
#include "seeds/inflate.h"
#include "seeds/seeds.h"

#define TURNS 600
#define ROOM 4096

static const char *const names[] = {FM_MUTATOR_NAMES};
static const char *const formats[] = {"json", "xml", "regex", "png", "audio", "xz", "yaml"};

static GBytes *text(const char *string)
{
    return g_bytes_new(string, strlen(string));
}

static GBytes *sample(const char *format)
{
    g_autoptr(GPtrArray) samples = fm_inputs_new();
    fm_seeds_add_format(samples, format);
    return g_bytes_ref(samples->pdata[0]);
}

static guint8 *with_room(GBytes *input, gsize limit)
{
    return memcpy(g_malloc(limit), g_bytes_get_data(input, NULL) ?: "", g_bytes_get_size(input));
}

/* What one mutator alone makes of an input, with a NUL behind each. */
static GPtrArray *mutants(const char *name, GBytes *input)
{
    FmMutator *mutator = fm_mutator_new(name, NULL, NULL);
    GPtrArray *results = fm_inputs_new();
    for (unsigned seed = 0; results->len < TURNS; seed++) {
        g_assert_cmpuint(seed, <, 100 * TURNS);
        g_autofree guint8 *data = with_room(input, ROOM + 1);
        gsize size = fm_mutator_mutate(mutator, data, g_bytes_get_size(input), ROOM, seed, NULL);
        data[size] = '\0';
        if (size > 0)
            g_ptr_array_add(results, g_bytes_new_take(g_steal_pointer(&data), size));
    }
    fm_mutator_free(mutator);
    return results;
}

static void assert_share(const char *name, GBytes *input, bool (*holds)(const char *, gsize),
                         double least)
{
    g_autoptr(GPtrArray) results = mutants(name, input);
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    double good = 0;
    FM_EACH(GBytes, result, results) {
        good += holds(g_bytes_get_data(result, NULL), g_bytes_get_size(result));
        g_hash_table_add(distinct, result);
    }
    g_assert_cmpfloat(good / TURNS, >=, least);
    g_assert_cmpuint(g_hash_table_size(distinct), >, TURNS / 6);
}

static bool is_json(const char *data, gsize size G_GNUC_UNUSED)
{
    g_autoptr(cJSON) json = cJSON_ParseWithOpts(data, NULL, true);
    return json != NULL;
}

static void test_json_mostly_parses(void)
{
    g_autoptr(GBytes) input = sample("json");
    assert_share("json", input, is_json, 0.85);
}

/* GLib's parser knows neither UTF-16 nor declared entities, which is a fifth of the mutations. */
static bool is_markup(const char *data, gsize size)
{
    static const GMarkupParser silent = {0};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&silent, 0, NULL, NULL);
    return g_markup_parse_context_parse(context, data, size, NULL) &&
           g_markup_parse_context_end_parse(context, NULL);
}

static void test_xml_mostly_parses(void)
{
    g_autoptr(GBytes) input = text("<r x='>'><b>t</b><!-- <c> --><d><e/></d></r>");
    assert_share("xml", input, is_markup, 0.7);
}

static bool is_regex(const char *data, gsize size G_GNUC_UNUSED)
{
    g_autoptr(GRegex) regex = g_regex_new(data, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    return regex != NULL;
}

static void test_regex_mostly_compiles(void)
{
    g_autoptr(GBytes) input = text("(?<n>a)[b-d)]x(y|\\(z)");
    assert_share("regex", input, is_regex, 0.6);
}

static void test_tokens_include_extremes(void)
{
    FmBytes keyword = {(const uint8_t *)"key", 3};
    FmTokenList tokens = {.items = &keyword, .count = 1};
    g_autoptr(GString) all = g_string_new(NULL);
    for (unsigned seed = 0; seed < 10 * TURNS; seed++) {
        uint8_t data[64] = "key: 1";
        FmMutant mutant = {data, strlen("key: 1"), sizeof data, seed, &tokens};
        if (fm_mutate_tokens(&mutant))
            g_string_append_printf(all, "%.*s\n", (int)mutant.size, data);
    }
    g_assert_nonnull(strstr(all->str, "key: %n%n%n%n\n"));
    g_assert_nonnull(strstr(all->str, "key: -2147483648\n"));
}

static bool has_true_chunks(const char *data, gsize size)
{
    const guint8 *bytes = (const guint8 *)data;
    gsize at = 8;
    while (at + 12 <= size) {
        gsize length = fm_integer_load(bytes + at, 4, true);
        if (length > size - at - 12 || fm_checksum_crc32(bytes + at + 4, length + 4) !=
                                           fm_integer_load(bytes + at + 8 + length, 4, true))
            return false;
        at += length + 12;
    }
    return at == size;
}

static void test_png_checksums_are_repaired(void)
{
    g_assert_cmphex(fm_checksum_crc32((const guint8 *)"123456789", 9), ==, 0xcbf43926);
    g_autoptr(GBytes) valid = sample("png");
    gsize size = g_bytes_get_size(valid);
    guint8 *data = with_room(valid, size);
    g_assert_true(has_true_chunks((char *)data, size));
    data[19] ^= 2;
    g_autoptr(GBytes) spoilt = g_bytes_new_take(data, size);
    assert_share("png", spoilt, has_true_chunks, 1);
}

static bool has_true_middle(const char *data, gsize size)
{
    const guint8 *bytes = (const guint8 *)data;
    return size >= 12 && memcmp(data, "head", 4) == 0 && memcmp(data + size - 4, "tail", 4) == 0 &&
           fm_checksum_crc32(bytes + 4, size - 12) == fm_integer_load(bytes + size - 8, 4, false);
}

static void test_crc32_is_found_anywhere(void)
{
    guint8 data[] = "head\1\2\3\4\5\6\7\10\0\20payload____tail";
    gsize size = sizeof data - 1;
    fm_integer_store(data + size - 8, 4, false, fm_checksum_crc32(data + 4, size - 12));
    g_autoptr(GBytes) input = g_bytes_new(data, size);
    assert_share("checksum", input, has_true_middle, 1);
}

static bool has_true_crc16(const char *data, gsize size)
{
    guint16 state = 0xffff;
    for (gsize bit = 0; bit < 8 * size; bit++)
        state = state >> 1 ^ ((state ^ (guint8)data[bit / 8] >> bit % 8) & 1 ? 0xa001 : 0);
    return state == 0;
}

static void test_crc16_frames_stay_valid(void)
{
    g_autoptr(GBytes) input = g_bytes_new("\x01\x03\x00\x00\x00\x0a\xc5\xcd", 8);
    assert_share("checksum", input, has_true_crc16, 1);
}

static void test_resized_records_keep_their_lengths(void)
{
    static const char riff[] = "RIFF\x1a\0\0\0FORMone \2\0\0\0abtwo \4\0\0\0cdef";
    g_autoptr(GBytes) input = g_bytes_new(riff, sizeof riff - 1);
    g_autoptr(GPtrArray) results = mutants("binary", input);
    guint resized = 0;
    guint truthful = 0;
    FM_EACH(GBytes, result, results) {
        gsize size = 0;
        const guint8 *data = g_bytes_get_data(result, &size);
        if (size != sizeof riff - 1 && size >= 8) {
            resized++;
            truthful += fm_integer_load(data + 4, 4, false) == size - 8;
        }
    }
    g_assert_cmpuint(resized, >, TURNS / 8);
    g_assert_cmpuint(truthful, >, resized * 3 / 4);
}

static guint engine_calls;

static size_t counting_engine(uint8_t *data, size_t size, size_t limit)
{
    engine_calls++;
    data[0] ^= 1;
    return MIN(MAX(size, 1), limit);
}

static void test_the_engine_keeps_half(void)
{
    g_autoptr(FmScratch) folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *tokens = g_build_filename(folder, "tokens", NULL);
    g_autofree char *counts = g_build_filename(folder, "counts", NULL);
    g_assert_true(fm_file_write(tokens, "# format: json\n\"k\\x00\\x22y\"\n", -1, NULL));
    FmMutator *mutator = fm_mutator_new(NULL, tokens, counts);
    bool token_seen = false;
    engine_calls = 0;
    for (unsigned seed = 0; seed < 2000; seed++) {
        guint8 data[64] = " 12";
        gsize size = fm_mutator_mutate(mutator, data, 3, sizeof data, seed, counting_engine);
        token_seen |= memmem(data, size, "k\0\"y", 4) != NULL;
    }
    fm_mutator_free(mutator);
    g_assert_cmpuint(engine_calls, >, 950);
    g_assert_cmpuint(engine_calls, <, 1250);
    g_assert_true(token_seen);
    g_autofree char *lines = fm_file_read_text_beneath(folder, "counts", 4096, NULL);
    g_assert_nonnull(strstr(lines, "json 256\n"));
    g_assert_nonnull(strstr(lines, "tokens 128\n"));
    g_assert_null(strstr(lines, "xml"));
    g_assert_null(fm_mutator_new("none", NULL, NULL));
}

static void test_splicing_takes_from_both(void)
{
    FmMutator *mutator = fm_mutator_new("splice", NULL, NULL);
    bool whole_line = false;
    for (unsigned seed = 0; seed < 4000; seed++) {
        char out[64] = "";
        gsize size = fm_mutator_cross(mutator, (const guint8 *)"\na=1\nb=2\n", 9,
                                      (const guint8 *)"\nxy=789\n", 8, (guint8 *)out, 63, seed);
        out[size] = '\0';
        whole_line |= strcmp(out, "\na=1\nxy=789\nb=2\n") == 0;
    }
    fm_mutator_free(mutator);
    g_assert_true(whole_line);
}

/* Chains of mutations, under limits that are tight as often as wide. */
static void wander(FmMutator *mutator, GBytes *start, GBytes *other, GRand *random)
{
    gsize size = g_bytes_get_size(start);
    g_autofree guint8 *data = with_room(start, size + 1);
    for (int turn = 0; turn < 60; turn++) {
        gsize limit = size + g_rand_int_range(random, size == 0, turn % 2 ? 4 : 400);
        data = g_realloc(data, limit);
        unsigned seed = g_rand_int(random);
        gsize next = turn % 3
                         ? fm_mutator_mix(mutator, data, size, limit, g_bytes_get_data(other, NULL),
                                          g_bytes_get_size(other), seed)
                         : fm_mutator_mutate(mutator, data, size, limit, seed, counting_engine);
        g_assert_cmpuint(next, <=, limit);
        size = turn % 20 == 19 ? (gsize)g_rand_int_range(random, 0, size + 1) : next ?: size;
    }
}

static void test_limits_hold(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GBytes) other = sample("xml");
    for (gsize name = 0; name < G_N_ELEMENTS(names); name++) {
        FmMutator *mutator = fm_mutator_new(names[name], NULL, NULL);
        for (gsize i = 0; i < 12 * G_N_ELEMENTS(formats); i++) {
            g_autoptr(GBytes) start = sample(formats[i % G_N_ELEMENTS(formats)]);
            wander(mutator, start, other, random);
        }
        fm_mutator_free(mutator);
    }
}

static gsize count_of(GBytes *input, const char *part)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(input, &size);
    gsize length = strlen(part);
    gsize count = 0;
    for (gsize at = 0; at + length <= size; at++)
        count += data[at] == part[0] && memcmp(data + at, part, length) == 0;
    return count;
}

static GPtrArray *inflate(const char *input)
{
    g_autoptr(GPtrArray) corpus = fm_inputs_new();
    g_ptr_array_add(corpus, text(input));
    GPtrArray *inputs = fm_seeds_inflate(corpus, 8, 1);
    g_assert_cmpuint(inputs->len, ==, 8);
    return inputs;
}

static void test_inflating_nests_in_balance(void)
{
    g_autoptr(GPtrArray) inputs = inflate("{\"a\":1}");
    gsize deepest = 0;
    FM_EACH(GBytes, input, inputs) {
        g_assert_cmpuint(g_bytes_get_size(input), <=, 4 << 20);
        gsize depth = count_of(input, "{\"a\":");
        if (depth == count_of(input, "}") && count_of(input, "1") == 1)
            deepest = MAX(deepest, depth);
    }
    g_assert_cmpuint(deepest, >, 100000);
}

static void test_inflating_chains_entities(void)
{
    g_autoptr(GPtrArray) inputs = inflate("<r><unclosed>");
    gsize longest = 0;
    FM_EACH(GBytes, input, inputs) {
        gsize links = count_of(input, " '&c");
        if (count_of(input, "<!ENTITY c") == links + 1 && count_of(input, "&c0;") == 1)
            longest = MAX(longest, links);
    }
    g_assert_cmpuint(longest, >, 30000);
}

static bool has_only_other_numbers(const char *data, gsize size G_GNUC_UNUSED)
{
    return g_regex_match_simple("\\Aline( \\S+){6} end\\z", data, G_REGEX_RAW, 0);
}

static void test_numbers_leave_the_words(void)
{
    g_autoptr(GBytes) input = text("line 12 -3 4.5 70 811 6 end");
    assert_share("numbers", input, has_only_other_numbers, 0.95);
}

static bool has_tar_sum(const char *data, gsize size)
{
    unsigned sum = 0;
    for (gsize i = 0; i < MIN(size, 512); i++)
        sum += i >= 148 && i < 156 ? ' ' : (guint8)data[i];
    return size >= 512 && g_ascii_strtoull(data + 148, NULL, 8) == sum;
}

static void test_tar_headers_stay_valid(void)
{
    char header[1024] = "name";
    g_strlcpy(header + 257, "ustar", 6);
    g_autoptr(GBytes) input = g_bytes_new(header, sizeof header);
    assert_share("checksum", input, has_tar_sum, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mutators/json-mostly-parses", test_json_mostly_parses);
    g_test_add_func("/mutators/xml-mostly-parses", test_xml_mostly_parses);
    g_test_add_func("/mutators/regex-mostly-compiles", test_regex_mostly_compiles);
    g_test_add_func("/mutators/extreme-tokens", test_tokens_include_extremes);
    g_test_add_func("/mutators/png-checksums", test_png_checksums_are_repaired);
    g_test_add_func("/mutators/crc32-anywhere", test_crc32_is_found_anywhere);
    g_test_add_func("/mutators/crc16-frames", test_crc16_frames_stay_valid);
    g_test_add_func("/mutators/tar-sums", test_tar_headers_stay_valid);
    g_test_add_func("/mutators/numbers", test_numbers_leave_the_words);
    g_test_add_func("/mutators/resized-records", test_resized_records_keep_their_lengths);
    g_test_add_func("/mutators/engine-keeps-half", test_the_engine_keeps_half);
    g_test_add_func("/mutators/splicing", test_splicing_takes_from_both);
    g_test_add_func("/mutators/limits-hold", test_limits_hold);
    g_test_add_func("/mutators/inflating-nests", test_inflating_nests_in_balance);
    g_test_add_func("/mutators/inflating-chains", test_inflating_chains_entities);
    return g_test_run();
}
