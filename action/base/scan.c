#include "base/scan.h"
#include "base/lexer.h"
#include "base/lock.h"

#include <string.h>

#define DIGEST_LENGTH 20
#define MOST_PATTERNS 500

static GRegex *compile(const char *pattern)
{
    static GMutex lock;
    static GHashTable *compiled;
    FM_LOCK(&lock);
    if (!compiled)
        compiled =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
    if (g_hash_table_size(compiled) > MOST_PATTERNS)
        g_hash_table_remove_all(compiled);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, g_strdup(pattern),
                            g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
    return g_regex_ref(g_hash_table_lookup(compiled, pattern));
}

static GMatchInfo *search(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = compile(pattern);
    GMatchInfo *match = NULL;
    g_regex_match(regex, text, 0, &match);
    return match;
}

bool fm_scan_has(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = search(pattern, text);
    return g_match_info_matches(match);
}

char *fm_scan_first(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = search(pattern, text);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

GPtrArray *fm_scan_all(const char *pattern, const char *text)
{
    GPtrArray *found = fm_strings_new();
    g_autoptr(GMatchInfo) match = search(pattern, text);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        fm_strings_add_once(found, group);
    }
    return found;
}

static bool is_word_part(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

bool fm_scan_mentions(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(text, word); at && length; at = strstr(at + 1, word))
        if (!is_word_part(at[length]) &&
            (at == text || !(is_word_part(at[-1]) || strchr(".>:", at[-1]))))
            return true;
    return false;
}

char *fm_scan_code(const char *source)
{
    static const char mark[] = "\xef\xbb\xbf";
    char *code = g_strdup(source + (g_str_has_prefix(source, mark) ? strlen(mark) : 0));
    g_strdelimit(code, "\r", ' ');
    const char *end = code + strlen(code);
    for (char *at = code; at < end;) {
        const char *after = fm_lexeme_skip_comment(at, end);
        if (after == at)
            at += *at == '"' || *at == '\'' ? fm_lexeme_skip_quoted(at, end) - at : 1;
        for (; at < after; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
    return code;
}

const char *fm_scan_definition(const char *code, const char *name)
{
    if (!strstr(code, name))
        return NULL;
    g_autofree char *word = g_regex_escape_string(name, -1);
    /* Old code may put a macro, as in `main PROTO((...))`, before the parameters. */
    g_autofree char *pattern = g_strdup_printf(
        "\\b%s(?:\\s+[A-Z_][A-Z_\\d]*(?=\\s*\\(\\())?\\s*(\\((?:[^(){};]++|(?1))*+\\))\\s*+"
        "(?:(?:const|noexcept|try)\\s*+|:[^:{};][^{};]*+|#.*+\\s*+|(?:\\w[\\w "
        "\\t*,\\[\\]]*+;\\s*+)++)*\\{"
        "|^(?!extern|static|typedef|return)\\w[\\w \\t*:<>]*[ \\t*:]%s\\s*(?:\\[[^]]*\\]\\s*)*[=;]",
        word, word);
    g_autoptr(GMatchInfo) match = search(pattern, code);
    int start = 0;
    return g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, NULL)
               ? code + start
               : NULL;
}

char *fm_scan_digest(const GPtrArray *words)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FM_EACH(const char, word, words)
        g_checksum_update(checksum, (const guchar *)word, strlen(word) + 1);
    return g_strndup(g_checksum_get_string(checksum), DIGEST_LENGTH);
}
