#include "seeds/format.h"

#include <string.h>

#include "base/asset.h"
#include "base/limits.h"
#include "seeds/literals.h"
#include "seeds/seeds.h"
#include "seeds/sources.h"

#define SOURCE_LIMIT (4 * FM_MIB)
#define SOURCE_START (32 * FM_KIB)
/* A format scores the share of sources that speak of it plus the share of seeds that are in it. */
#define LEAST_SCORE 0.3
#define ENOUGH_SAMPLES 5

typedef struct {
    const char *name;
    const char *endings[7];
    const char *words[6];      /* what a project for the format speaks of */
    const char *signatures[7]; /* how its files start */
} Format;

/* Of two that score alike, the earlier wins. */
static const Format formats[] = {
    {"json", {"json", "geojson", "jsonl"}, {"json"}, {"{\"", "{\n", "{\r", "{ \"", "[{", "[\""}},
    {"html", {NULL}, {"html parser", "html tag", "html entities"}, {"<!DOCTYPE html", "<html"}},
    {"xml", {"xml", "xsd", "svg", "plist"}, {"xml"}, {"<?xml", "<!DOCTYPE", "<!--"}},
    {"yaml", {"yaml"}, {"yaml"}, {"%YAML", "---\n", "--- "}},
    {"toml", {"toml"}, {"toml"}, {NULL}},
    {"ini", {"ini"}, {"ini"}, {NULL}},
    {"csv", {"csv", "tsv"}, {"csv"}, {NULL}},
    {"markdown", {NULL}, {"markdown", "commonmark"}, {NULL}},
    {"regex", {NULL}, {"regex", "regexp", "regular expression", "regular expressions"}, {NULL}},
    {"sql", {"sql"}, {"sql"}, {"SELECT ", "CREATE TABLE", "INSERT INTO"}},
    {"http", {NULL}, {"content length", "http request", "chunked"}, {"GET /", "POST /", "HTTP/1."}},
    {"uri", {NULL}, {"uri", "url parser"}, {"http://", "https://", "file://"}},
    {"png", {"png", "apng"}, {"png"}, {"\x89PNG"}},
    {"gif", {"gif"}, {"gif"}, {"GIF87a", "GIF89a"}},
    {"jpeg", {"jpg", "jpeg"}, {"jpeg", "exif"}, {"\xff\xd8\xff"}},
    {"tiff", {"tif", "tiff"}, {"tiff"}, {"II*", "II+"}},
    {"bmp", {"bmp"}, {"bmp"}, {NULL}},
    {"audio",
     {"wav", "aif", "aiff", "aifc", "au", "caf"},
     {"wav", "aiff", "pcm", "sample rate", "audio"},
     {"RIFF", "RIFX", "FORM", ".snd", "caff"}},
    {"zip", {"zip"}, {"zip", "central directory"}, {"PK\x03\x04"}},
    {"gzip", {"gz"}, {"gzip", "deflate", "inflate"}, {"\x1f\x8b\x08"}},
    {"xz", {"xz", "lzma"}, {"xz", "lzma"}, {"\3757zXZ"}},
    {"pdf", {NULL}, {"pdf"}, {"%PDF-"}},
    {"der", {"der"}, {"asn", "der"}, {"\x30\x82"}},
    {"cbor", {"cbor"}, {"cbor"}, {"\xd9\xd9\xf7"}},
    {"msgpack", {"msgpack"}, {"msgpack", "message pack"}, {NULL}},
};

const char *fm_format_of_ending(const char *ending)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        for (const char *const *known = formats[i].endings; *known; known++)
            if (g_ascii_strcasecmp(*known, ending) == 0)
                return formats[i].name;
    return NULL;
}

const char *fm_format_of_input(GBytes *input)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(input, &size);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        for (const char *const *start = formats[i].signatures; *start; start++)
            if (size >= strlen(*start) && memcmp(data, *start, strlen(*start)) == 0)
                return formats[i].name;
    return size > 3 && data[0] == '<' && g_ascii_isalpha(data[1]) && data[size - 1] == '>' ? "xml"
                                                                                           : NULL;
}

/* The words of a source's start, names taken apart: "XMLParser_new" is " xml parser new ". */
static char *words_of(GBytes *source)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(source, &size);
    GString *words = g_string_new(" ");
    for (gsize i = 0; i < MIN(size, SOURCE_START); i++) {
        bool starts_word = i > 0 && g_ascii_isupper(text[i]) &&
                           (g_ascii_islower(text[i - 1]) || g_ascii_islower(text[i + 1]));
        if ((starts_word || !g_ascii_isalpha(text[i])) && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (g_ascii_isalpha(text[i]))
            g_string_append_c(words, g_ascii_tolower(text[i]));
    }
    return g_string_free(g_string_append_c(words, ' '), FALSE);
}

static bool speaks_of(const char *words, const Format *format)
{
    for (const char *const *word = format->words; *word; word++) {
        g_autofree char *whole = g_strconcat(" ", *word, " ", NULL);
        if (strstr(words, whole))
            return true;
    }
    return false;
}

static guint count_in_format(const GPtrArray *seeds, const char *format)
{
    guint count = 0;
    FM_EACH(GBytes, seed, seeds) {
        count += g_strcmp0(fm_format_of_input(seed), format) == 0;
    }
    return count;
}

const char *fm_seeds_recognise(const GPtrArray *seeds, const FmProject *project)
{
    double scores[G_N_ELEMENTS(formats)] = {0};
    g_autoptr(GPtrArray) sources = fm_sources_read(project, SOURCE_LIMIT);
    FM_EACH(GBytes, source, sources) {
        g_autofree char *words = words_of(source);
        for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
            scores[i] += speaks_of(words, &formats[i]) / (double)sources->len;
    }
    FM_EACH(GBytes, seed, seeds) {
        const char *format = fm_format_of_input(seed);
        for (gsize i = 0; format && i < G_N_ELEMENTS(formats); i++)
            scores[i] += (strcmp(format, formats[i].name) == 0) / (double)seeds->len;
    }
    gsize best = 0;
    for (gsize i = 1; i < G_N_ELEMENTS(formats); i++)
        if (scores[i] > scores[best])
            best = i;
    return scores[best] >= LEAST_SCORE ? formats[best].name : NULL;
}

void fm_seeds_add_format(GPtrArray *seeds, const char *format)
{
    g_autofree char *name = g_strdup_printf("seeds/%s.samples", format);
    const char *text = fm_asset(name);
    g_return_if_fail(text != NULL);
    g_autoptr(FmConstants) constants = fm_constants_new();
    g_autoptr(GPtrArray) samples = fm_literals_read(constants, text, strlen(text));
    bool first = count_in_format(seeds, format) < ENOUGH_SAMPLES;
    for (guint i = 0; i < samples->len; i++)
        if (!g_ptr_array_find_with_equal_func(seeds, samples->pdata[i], g_bytes_equal, NULL))
            g_ptr_array_insert(seeds, first ? (int)MIN(2 * i, seeds->len) : -1,
                               g_bytes_ref(samples->pdata[i]));
}
