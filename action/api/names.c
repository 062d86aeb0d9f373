#include "api/names.h"

#include <glib.h>
#include <string.h>

static const char *const words[] = {
    [FM_NAMES_LENGTH] = "*len *length *size sz *bytes n count cap*",
    [FM_NAMES_NO_LENGTH] =
        "elem* item offset pos* index width height flag* option* mode type level",
    [FM_NAMES_END] = "*end last stop",
    [FM_NAMES_INPUT] = "in input* src source",
    [FM_NAMES_OUTPUT] = "out* dst dest* result*",
    [FM_NAMES_PATH] = "*filename fname *path pathname",
    [FM_NAMES_READ] = "*parse* load* decod* read* compile decompress* unpack scan* next feed from",
    [FM_NAMES_WRITE] = "write* encod* compress* print* dump* save* emit* set add append",
    [FM_NAMES_CREATE] = "init* *init new create* open alloc* setup",
    [FM_NAMES_DESTROY] = "*free destroy* delete *close release dispose end cleanup deinit fini",
    [FM_NAMES_SUCCESS] = "ok success noerror noerr",
    [FM_NAMES_FAILURE] = "err error fail*",
};

const char *fm_names_unqualified(const char *name)
{
    const char *scope = g_strrstr(name, "::");
    return scope ? scope + 2 : name;
}

static bool starts_word(const char *start, const char *at)
{
    if (at == start || !g_ascii_isalnum(at[-1]) || g_ascii_isdigit(*at) != g_ascii_isdigit(at[-1]))
        return true;
    return g_ascii_isupper(*at) && (g_ascii_islower(at[-1]) || g_ascii_islower(at[1]));
}

/* In lower case, with a space around each. */
static char *split(const char *identifier)
{
    const char *start = fm_names_unqualified(identifier);
    GString *text = g_string_new(NULL);
    for (const char *at = start; *at; at++) {
        if (g_ascii_isalnum(*at) && starts_word(start, at))
            g_string_append_c(text, ' ');
        if (g_ascii_isalnum(*at))
            g_string_append_c(text, g_ascii_tolower(*at));
    }
    return g_string_free(g_string_append_c(text, ' '), FALSE);
}

static bool has_word(const char *text, const char *word, size_t length)
{
    bool any_start = *word == '*', any_end = word[length - 1] == '*';
    word += any_start;
    length -= any_start + any_end;
    for (const char *at = strchr(text, *word); at; at = strchr(at + 1, *word))
        if (strncmp(at, word, length) == 0 && (any_start || at[-1] == ' ') &&
            (any_end || at[length] == ' '))
            return true;
    return false;
}

static int count_words(const char *text, const char *list)
{
    int count = 0;
    for (const char *word = list + strspn(list, " "); *word;) {
        size_t length = strcspn(word, " ");
        count += has_word(text, word, length);
        word += length + strspn(word + length, " ");
    }
    return count;
}

bool fm_names_suggest(const char *identifier, FmNamesMeaning meaning)
{
    g_autofree char *text = split(identifier);
    return count_words(text, words[meaning]) > 0;
}

int fm_names_shared(const char *one, const char *other)
{
    g_autofree char *first = split(one), *second = split(other);
    return count_words(first, second);
}
