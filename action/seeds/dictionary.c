#include "seeds/dictionary.h"

#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "mutators/mutator.h"
#include "record/report.h"
#include "seeds/sources.h"
#include "seeds/vocabulary.h"

#define TOKEN_LIMIT 128   /* what AFL++ takes */
#define COUNT_LIMIT 16384 /* what libFuzzer takes */
#define SOURCES_LIMIT (24 * FM_MIB)

struct FmDictionary {
    GPtrArray *tokens; /* GBytes */
    GHashTable *known;
    char *format;
    FmVocabulary *vocabulary; /* read once, and shared with copies */
};

FmDictionary *fm_dictionary_new(void)
{
    FmDictionary *dictionary = g_new0(FmDictionary, 1);
    dictionary->tokens = fm_inputs_new();
    dictionary->known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    return dictionary;
}

void fm_dictionary_free(FmDictionary *dictionary)
{
    if (!dictionary)
        return;
    g_hash_table_unref(dictionary->known);
    g_ptr_array_unref(dictionary->tokens);
    g_free(dictionary->format);
    g_clear_pointer(&dictionary->vocabulary, fm_vocabulary_unref);
    g_free(dictionary);
}

bool fm_dictionary_add(FmDictionary *dictionary, const void *token, gsize size)
{
    if (size == 0 || size > TOKEN_LIMIT || dictionary->tokens->len >= COUNT_LIMIT)
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new(token, size);
    if (g_hash_table_contains(dictionary->known, bytes))
        return false;
    g_hash_table_add(dictionary->known, bytes);
    g_ptr_array_add(dictionary->tokens, g_steal_pointer(&bytes));
    return true;
}

static guint add_all(FmDictionary *dictionary, const GPtrArray *tokens)
{
    guint added = 0;
    FM_EACH(GBytes, token, tokens) {
        added +=
            fm_dictionary_add(dictionary, g_bytes_get_data(token, NULL), g_bytes_get_size(token));
    }
    return added;
}

FmDictionary *fm_dictionary_copy(const FmDictionary *dictionary)
{
    FmDictionary *copy = fm_dictionary_new();
    add_all(copy, dictionary->tokens);
    copy->format = g_strdup(dictionary->format);
    if (dictionary->vocabulary)
        copy->vocabulary = fm_vocabulary_ref(dictionary->vocabulary);
    return copy;
}

guint fm_dictionary_size(const FmDictionary *dictionary)
{
    return dictionary->tokens->len;
}

GBytes *fm_dictionary_token(const FmDictionary *dictionary, guint index)
{
    return dictionary->tokens->pdata[index];
}

/* Engines take a bare quote inside a token, so the closing one is the first that ends the line. */
static bool ends_line(const char *rest)
{
    rest += strspn(rest, " \t,;");
    return *rest == '\0' || (*rest == '#' && !g_str_has_suffix(rest, "\""));
}

/* Decodes a line into `token`, which stays empty for a comment. Returns what is wrong, or NULL. */
static const char *parse_line(const char *line, GString *token)
{
    static const char letters[] = "\\\"nrt0";
    static const char meanings[] = "\\\"\n\r\t";
    if (*line == '\0' || *line == '#')
        return NULL;
    const char *at = strchr(line, '"');
    if (!at)
        return "the token is not in double quotes";
    for (at++; *at && !(*at == '"' && ends_line(at + 1)); at++) {
        if (*at != '\\') {
            g_string_append_c(token, *at);
        } else if (at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
            g_string_append_c(token,
                              g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3]));
            at += 3;
        } else if (at[1] && strchr(letters, at[1]) && !(at[1] == '0' && g_ascii_isdigit(at[2]))) {
            g_string_append_c(token, meanings[strchr(letters, *++at) - letters]);
        } else {
            return "a backslash starts no known escape";
        }
    }
    return *at ? NULL : "the closing quote is missing";
}

bool fm_dictionary_parse(FmDictionary *dictionary, const char *text, const char *name,
                         GError **error)
{
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
        return fm_fail(error, FM_ERROR_USAGE, "%s is in UTF-16. Save it as UTF-8.", name);
    g_auto(GStrv) lines = fm_text_lines(text);
    g_autoptr(GPtrArray) tokens = fm_inputs_new();
    for (guint i = 0; lines[i]; i++) {
        g_autoptr(GString) token = g_string_new(NULL);
        const char *fault = parse_line(g_strstrip(lines[i]), token);
        if (fault)
            return fm_fail(error, FM_ERROR_USAGE,
                           "%s, line %u: %s. Write \"token\" or name=\"token\", with \\\\, \\\" "
                           "and \\xNN as escapes.",
                           name, i + 1, fault);
        if (token->len > 0)
            g_ptr_array_add(tokens, g_bytes_new(token->str, token->len));
        if (tokens->len > COUNT_LIMIT)
            return fm_fail(error, FM_ERROR_USAGE,
                           "%s has more than %d tokens, which the engines do not take. Shorten it.",
                           name, COUNT_LIMIT);
    }
    add_all(dictionary, tokens);
    return true;
}

char *fm_dictionary_print(const FmDictionary *dictionary)
{
    GString *text = g_string_new(NULL);
    if (dictionary->format)
        g_string_append_printf(text, FM_MUTATOR_FORMAT_LINE "%s\n", dictionary->format);
    FM_EACH(GBytes, token, dictionary->tokens) {
        gsize size = 0;
        const guchar *bytes = g_bytes_get_data(token, &size);
        g_string_append_c(text, '"');
        for (gsize i = 0; i < size; i++) {
            if (g_ascii_isprint(bytes[i]) && bytes[i] != '"' && bytes[i] != '\\')
                g_string_append_c(text, bytes[i]);
            else
                g_string_append_printf(text, "\\x%02x", bytes[i]);
        }
        g_string_append(text, "\"\n");
    }
    return g_string_free(text, FALSE);
}

static const FmVocabulary *vocabulary_of(FmDictionary *dictionary, const FmProject *project)
{
    if (!dictionary->vocabulary) {
        g_autoptr(GPtrArray) sources = fm_sources_read(project, SOURCES_LIMIT);
        dictionary->vocabulary = fm_vocabulary_new(sources);
    }
    return dictionary->vocabulary;
}

void fm_dictionary_add_source(FmDictionary *dictionary, const FmProject *project)
{
    add_all(dictionary, fm_vocabulary_tokens(vocabulary_of(dictionary, project)));
}

void fm_dictionary_add_lines(FmDictionary *dictionary, const FmProject *project,
                             const GPtrArray *changed)
{
    enum {
        MOST_FROM_LINES = 64
    };
    guint added = 0;
    FM_EACH(const FmLines, file, changed) {
        g_autofree char *text =
            added < MOST_FROM_LINES
                ? fm_file_read_text_beneath(project->root, file->path, FM_LIMIT_SOURCE_FILE, NULL)
                : NULL;
        g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
        guint count = g_strv_length(lines);
        for (guint i = 0; i < file->lines->len && added < MOST_FROM_LINES; i++) {
            guint line = g_array_index(file->lines, guint32, i) - 1;
            g_autoptr(GPtrArray) tokens = fm_vocabulary_guard_tokens(
                vocabulary_of(dictionary, project), line < count ? lines[line] : "");
            added += add_all(dictionary, tokens);
        }
    }
}

guint fm_dictionary_add_guards(FmDictionary *dictionary, const FmProject *project,
                               const GPtrArray *gaps)
{
    guint added = 0;
    FM_EACH(const FmGap, gap, gaps) {
        if (!gap->guard)
            continue;
        g_autoptr(GPtrArray) tokens =
            fm_vocabulary_guard_tokens(vocabulary_of(dictionary, project), gap->guard);
        added += add_all(dictionary, tokens);
    }
    return added;
}

void fm_dictionary_add_format(FmDictionary *dictionary, const char *format)
{
    g_autofree char *name = g_strdup_printf("dictionaries/%s.dict", format);
    const char *text = fm_asset(name);
    g_return_if_fail(text != NULL);
    if (fm_dictionary_parse(dictionary, text, name, NULL))
        fm_text_set(&dictionary->format, format);
}
