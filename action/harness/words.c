#include "harness/words.h"

#include <string.h>

const char fm_words_create[] =
    "new create* alloc* make init* *init open* *open setup construct begin start default*";
const char fm_words_release[] =
    "*free destroy* delete *close release dispose end fini deinit uninit "
    "cleanup unref decref term terminate dealloc* destruct done put";
const char fm_words_parse[] =
    "parse *parse load* read* *read decode* *decode decompress* uncompress inflate unpack* "
    "deserial* unserial* unmarshal* scan lex tokeni* compile feed from import process eval* "
    "unescape unquote demangle input update push consume execute";
const char fm_words_print[] =
    "print* *print dump* write* *write save* serial* emit* encode* format "
    "stringify output export render marshal* show display log";
const char fm_words_length[] =
    "*len *length size* *size sz n nb l num count cnt *bytes cb cch amount "
    "capacity cap avail nmemb nitems";

static bool starts_word(const char *start, const char *at)
{
    if (at == start || !g_ascii_isalnum(at[-1]))
        return true;
    if (g_ascii_isdigit(*at) != g_ascii_isdigit(at[-1]))
        return true;
    return g_ascii_isupper(*at) && (g_ascii_islower(at[-1]) || g_ascii_islower(at[1]));
}

const char *fm_name_unqualified(const char *name)
{
    const char *scope = g_strrstr(name, "::");
    return scope ? scope + 2 : name;
}

char *fm_words_split(const char *identifier)
{
    const char *start = fm_name_unqualified(identifier);
    GString *words = g_string_new(NULL);
    for (const char *at = start; *at; at++) {
        if (!g_ascii_isalnum(*at))
            continue;
        if (starts_word(start, at))
            g_string_append_c(words, ' ');
        g_string_append_c(words, g_ascii_tolower(*at));
    }
    return g_string_free(g_string_append_c(words, ' '), FALSE);
}

static bool has_word(const char *words, const char *word, size_t length)
{
    bool any_start = *word == '*', any_end = word[length - 1] == '*';
    word += any_start;
    length -= any_start + any_end;
    for (const char *at = strchr(words, *word); at; at = strchr(at + 1, *word)) {
        if (strncmp(at, word, length) == 0 && (any_start || at[-1] == ' ') &&
            (any_end || at[length] == ' '))
            return true;
    }
    return false;
}

static int count_words(const char *words, const char *vocabulary, int most)
{
    int count = 0;
    for (const char *word = vocabulary + strspn(vocabulary, " "); *word && count < most;) {
        size_t length = strcspn(word, " ");
        count += has_word(words, word, length);
        word += length + strspn(word + length, " ");
    }
    return count;
}

bool fm_words_any(const char *words, const char *vocabulary)
{
    return count_words(words, vocabulary, 1) > 0;
}

bool fm_name_has(const char *identifier, const char *vocabulary)
{
    g_autofree char *words = fm_words_split(identifier);
    return fm_words_any(words, vocabulary);
}

int fm_words_shared(const char *left, const char *right)
{
    return count_words(right, left, G_MAXINT);
}

static bool is_identifier_part(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

bool fm_source_mentions(const char *source, const char *identifier)
{
    size_t length = strlen(identifier);
    for (const char *at = strstr(source, identifier); at && length;
         at = strstr(at + 1, identifier)) {
        if (!is_identifier_part(at[length]) &&
            (at == source || !(is_identifier_part(at[-1]) || strchr(".>:", at[-1]))))
            return true;
    }
    return false;
}
