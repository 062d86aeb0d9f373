#include "seeds/format.h"

#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "seeds/literals.h"
#include "seeds/seeds.h"
#include "seeds/sources.h"

#define SOURCE_LIMIT (4 * FM_MIB)
#define SOURCE_START (32 * FM_KIB)
#define README_START 1200
/* A format scores the share of sources that speak of it plus the share of seeds that are in it. */
#define LEAST_SCORE 0.3
#define README_SCORE 0.27 /* for a mention in its first lines, which is not enough alone */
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

/* The words of a text's start, names taken apart: "XMLParser_new" is " xml parser new ". */
static char *words_of(GBytes *source, gsize limit)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(source, &size);
    GString *words = g_string_new(" ");
    for (gsize i = 0; i < MIN(size, limit); i++) {
        if (text[i] == ':' && g_str_has_prefix(text + i, "://")) /* a link to a.pdf says nothing */
            i += strcspn(text + i, " \n)") - 1;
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

static void score_text(double *scores, GBytes *text, gsize limit, double score)
{
    g_autofree char *words = words_of(text, limit);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        scores[i] += speaks_of(words, &formats[i]) ? score : 0;
}

static GBytes *read_readme(const char *root)
{
    g_autoptr(GPtrArray) names = fm_folder_list(root, false);
    FM_EACH(const char, name, names)
        if (g_ascii_strncasecmp(name, "readme", strlen("readme")) == 0)
            return fm_file_read_beneath(root, name, FM_MIB, NULL);
    return NULL;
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
    FM_EACH(GBytes, source, sources)
        score_text(scores, source, SOURCE_START, 1.0 / sources->len);
    g_autoptr(GBytes) readme = read_readme(project->root);
    if (readme)
        score_text(scores, readme, README_START, README_SCORE);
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

static GPtrArray *read_samples(const char *asset)
{
    const char *text = fm_asset(asset);
    g_autoptr(FmConstants) constants = fm_constants_new();
    return fm_literals_read(constants, text, strlen(text));
}

void fm_seeds_add_format(GPtrArray *seeds, const char *format)
{
    g_autofree char *name = g_strdup_printf("seeds/%s.samples", format);
    g_return_if_fail(fm_asset(name) != NULL);
    g_autoptr(GPtrArray) samples = read_samples(name);
    if (count_in_format(seeds, format) < ENOUGH_SAMPLES)
        fm_seeds_mix(seeds, samples);
    else
        fm_inputs_add_all(seeds, samples);
}

void fm_seeds_add_other_formats(GPtrArray *seeds, const char *format)
{
    g_autofree char *own = g_strdup_printf("seeds/%s.samples", format ?: "");
    g_autoptr(GPtrArray) names = fm_asset_names("seeds/");
    FM_EACH(const char, name, names) {
        g_autoptr(GPtrArray) samples =
            g_str_equal(name, own) ? fm_inputs_new() : read_samples(name);
        FM_EACH(GBytes, sample, samples)
            if (!g_utf8_validate_len(g_bytes_get_data(sample, NULL), g_bytes_get_size(sample),
                                     NULL))
                g_ptr_array_add(seeds, g_bytes_ref(sample));
    }
}
