/* The part of markdown.h that keeps text from being read as markup. */
#include "base/file.h"
#include "report/markdown.h"
#include "report/phrase.h"

/* GitHub finds mentions and links after it has undone backslashes, so only a character helps. */
#define INVISIBLE "\u200B"
#define LONGEST_TEXT 4000
#define LONGEST_CODE 400

static bool follows(const char *line, const char *at, const char *word)
{
    gsize length = strlen(word);
    return (gsize)(at - line) >= length && g_ascii_strncasecmp(at - length, word, length) == 0;
}

/* Whether a break must follow, lest GitHub link @user, #1, GH-1, https://x or www.x. */
static bool starts_link(const char *line, const char *at)
{
    return *at == '@' || *at == '#' || g_str_has_prefix(at, "://") ||
           (at[1] == '.' && follows(line, at + 1, "www")) ||
           (*at == '-' && follows(line, at, "gh") && g_ascii_isdigit(at[1]));
}

static bool needs_backslash(const char *line, const char *at)
{
    if (*at == '_')
        return at == line || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    if (*at == '.' || *at == ')')
        return at > line && line + strspn(line, G_CSET_DIGITS) == at && (!at[1] || at[1] == ' ');
    return strchr("\\`*[]~$#", *at) || (at == line && strchr("-+=", *at));
}

static void append_character(GString *out, const char *line, const char *at)
{
    static const char special[] = "<>&|";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&vert;"};
    const char *found = strchr(special, *at);
    if (found) {
        g_string_append(out, entities[found - special]);
        return;
    }
    if (needs_backslash(line, at))
        g_string_append_c(out, '\\');
    g_string_append_c(out, *at);
    if (starts_link(line, at))
        g_string_append(out, INVISIBLE);
}

/* The length of the code span at `at`, if every reader of Markdown would agree on it, or 0. */
static gsize span_length(const char *line, const char *at)
{
    if (*at != '`' || (at > line && at[-1] == '`'))
        return 0;
    gsize inside = strcspn(at + 1, "`");
    const char *end = at + 1 + inside;
    return inside > 0 && *end == '`' && end[1] != '`' ? inside + 2 : 0;
}

static void append_span(GString *out, const char *at, gsize length)
{
    g_autofree char *inside = g_strndup(at + 1, length - 2);
    g_autofree char *code = strchr(inside, '|') ? fm_markdown_code(inside) : g_strndup(at, length);
    g_string_append(out, code);
}

char *fm_markdown_text(const char *text)
{
    g_autofree char *line = fm_phrase_line(text, LONGEST_TEXT);
    GString *out = g_string_new(NULL);
    for (const char *at = line; *at;) {
        gsize span = span_length(line, at);
        if (span)
            append_span(out, at, span);
        else
            append_character(out, line, at);
        at += MAX(span, 1);
    }
    return g_string_free(out, FALSE);
}

static gsize most_backticks(const char *text)
{
    gsize most = 0;
    gsize run = 0;
    for (; *text; text++) {
        run = *text == '`' ? run + 1 : 0;
        most = MAX(most, run);
    }
    return most;
}

char *fm_markdown_code(const char *text)
{
    g_autofree char *line = fm_phrase_line(text, LONGEST_CODE);
    if (!*line)
        return g_steal_pointer(&line);
    /* No span can hold a bar both inside a table and outside one. */
    if (strchr(line, '|')) {
        GString *out = g_string_new("<code>");
        for (const char *at = line; *at; at++)
            append_character(out, line, at);
        return g_string_free(g_string_append(out, "</code>"), FALSE);
    }
    gsize backticks = most_backticks(line);
    g_autofree char *fence = g_strnfill(backticks + 1, '`');
    const char *padding = backticks ? " " : "";
    return g_strconcat(fence, padding, line, padding, fence, NULL);
}

char *fm_markdown_block(const char *language, const char *text)
{
    g_autofree char *clean = fm_phrase_clean(text);
    g_autofree char *fence = g_strnfill(MAX(most_backticks(clean), 2) + 1, '`');
    return g_strdup_printf("%s%s\n%s%s%s\n", fence, language ? language : "", clean,
                           g_str_has_suffix(clean, "\n") ? "" : "\n", fence);
}

char *fm_markdown_place(const char *path, int line, const FmMarkdownOptions *options)
{
    if (!path)
        return g_strdup("an unknown place");
    g_autofree char *label = line > 0 ? g_strdup_printf("%s:%d", path, line) : g_strdup(path);
    g_autofree char *code = fm_markdown_code(label);
    if (!options || !options->blob_url || !fm_path_is_confined(path))
        return g_steal_pointer(&code);
    g_autofree char *address = g_uri_escape_string(path, "/", FALSE);
    return g_strdup_printf("[%s](%s/%s#L%d)", code, options->blob_url, address, MAX(line, 1));
}
