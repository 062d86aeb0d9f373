#include "triage/name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

static const char *const prefixes[] = {
    "___interceptor_", "__interceptor_trampoline_",
    "__interceptor_",  "__asan_",
    "__isoc99_",       "__isoc23_",
    "__GI_",
};

static bool is_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* The text after the bracket that closes the one at `at`. */
static const char *skip_brackets(const char *at)
{
    int depth = 0;
    do {
        if (strchr("<[{(", *at))
            depth++;
        else if (strchr(">]})", *at) && !(*at == '>' && at[-1] == '-'))
            depth--;
    } while (*++at && depth > 0);
    return at;
}

/* How long the name of the operator at `at` is. Its symbols are no brackets. */
static size_t operator_length(const char *at)
{
    const char *symbol = at + strlen("operator");
    if (g_str_has_prefix(symbol, "()") || g_str_has_prefix(symbol, "[]"))
        return symbol + 2 - at;
    if (*symbol == ' ')
        return symbol + strcspn(symbol, "(<") - at;
    size_t length = strspn(symbol, "+-*/%^&|~!=<>,");
    /* In "operator<<<int>" the last '<' opens the template's arguments. */
    bool templated = length > 1 && symbol[length - 1] == '<' && is_word(symbol[length]);
    return symbol + length - templated - at;
}

char *fm_name_normalise(const char *symbol)
{
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(symbol, prefixes[i]))
            symbol += strlen(prefixes[i]);
    }
    GString *name = g_string_new(NULL);
    for (const char *at = symbol; *at && *at != '.';) {
        bool starts_word = at == symbol || !is_word(at[-1]);
        if (g_str_has_prefix(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (starts_word && g_str_has_prefix(at, "operator") &&
                   !is_word(at[strlen("operator")])) {
            g_string_append_len(name, at, (gssize)operator_length(at));
            break;
        } else if (*at == '$' || *at == '\'' ||
                   (*at == '(' && strcmp(name->str, "decltype") != 0 && name->len > 0)) {
            break; /* a lambda outside any function, or the parameters */
        } else if (strchr("<[{(", *at)) {
            at = skip_brackets(at);
        } else if (*at == ' ' || *at == '*' || *at == '&') {
            g_string_truncate(name, 0); /* that was the return type */
            at++;
        } else {
            g_string_append_c(name, *at++);
        }
    }
    while (name->len > 0 && name->str[name->len - 1] == ':')
        g_string_truncate(name, name->len - 1);
    if (name->len == 0)
        g_string_assign(name, "(unnamed)");
    return g_string_free(name, false);
}

const char *fm_name_last(const char *name)
{
    const char *colons = g_strrstr(name, "::");
    return colons ? colons + 2 : name;
}
