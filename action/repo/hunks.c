#include "repo/hunks.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

enum {
    MOST_HUNKS = 200,
};

typedef struct {
    char **at;
    GPtrArray *hunks;
    char *path;
    bool prefixed;
    bool creates;
} Reader;

static void free_hunk(void *data)
{
    FmHunk *hunk = data;
    g_free(hunk->path);
    g_ptr_array_unref(hunk->lines);
    g_free(hunk);
}

static FmHunk *start_hunk(Reader *reader)
{
    FmHunk *hunk = g_new0(FmHunk, 1);
    hunk->path = g_strdup(reader->path);
    hunk->prefixed = reader->prefixed;
    hunk->creates = reader->creates;
    hunk->line = hunk->new_line = -1;
    hunk->lines = fm_strings_new();
    g_ptr_array_add(reader->hunks, hunk);
    return hunk;
}

static void add_line(FmHunk *hunk, char sign, const char *text)
{
    g_ptr_array_add(hunk->lines, g_strdup_printf("%c%s", sign, text));
}

static bool is_fence(const char *line)
{
    return g_str_has_prefix(line, "```") || g_str_has_prefix(line, "~~~");
}

static bool is_file_header(char *const *at)
{
    return g_str_has_prefix(at[0], "--- ") && at[1] && g_str_has_prefix(at[1], "+++ ");
}

/* A header's path may be quoted as git does, or followed by a tab and a date. */
static char *header_path(const char *line)
{
    char *path = g_strstrip(g_strndup(line + 4, strcspn(line + 4, "\t")));
    if (path[0] != '"' || strlen(path) < 2 || !g_str_has_suffix(path, "\""))
        return path;
    g_autofree char *quoted = path;
    quoted[strlen(quoted) - 1] = '\0';
    return g_str_has_suffix(quoted, "\\") ? g_strdup(quoted + 1) : g_strcompress(quoted + 1);
}

static void read_file_header(Reader *reader)
{
    g_autofree char *from = header_path(reader->at[0]);
    g_autofree char *to = header_path(reader->at[1]);
    bool deletes = g_str_equal(to, "/dev/null");
    reader->creates = g_str_equal(from, "/dev/null");
    reader->prefixed = (reader->creates || g_str_has_prefix(from, "a/")) &&
                       (deletes || g_str_has_prefix(to, "b/"));
    /* As in "diff -u x.c x.c.new". */
    bool to_copy = g_str_has_prefix(to, from) && to[strlen(from)] == '.';
    fm_text_set(&reader->path, deletes || to_copy ? from : to);
    reader->at += 2;
}

static bool ends_hunk(char *const *at)
{
    if (!*at || is_fence(*at) || is_file_header(at))
        return true;
    bool signature = g_str_equal(*at, "-- ") && at[1] && g_ascii_isdigit(at[1][0]);
    return signature || g_str_has_prefix(*at, "@@") || g_str_has_prefix(*at, "diff ") ||
           g_str_has_prefix(*at, "Index: ");
}

static bool is_edit(const char *line)
{
    return line[0] == '+' || line[0] == '-';
}

/* Reads "START" or "START,COUNT" after `sign` in a hunk's header. */
static bool read_range(const char *header, const char *sign, int *start, int *count)
{
    const char *at = strstr(header, sign);
    if (!at || !g_ascii_isdigit(at[strlen(sign)]))
        return false;
    char *end = NULL;
    guint64 number = g_ascii_strtoull(at + strlen(sign), &end, 10);
    *start = MIN(number, G_MAXINT / 2);
    number = *end == ',' ? g_ascii_strtoull(end + 1, NULL, 10) : 1;
    *count = MIN(number, G_MAXINT / 2);
    return true;
}

/* The counts only tell a hunk from prose that follows it, since they are often wrong. */
static char **find_hunk_end(char **at, int old_left, int new_left)
{
    char **end = at;
    bool in_context = true;
    for (; !ends_hunk(at); at++) {
        char sign = (*at)[0];
        bool has_sign = is_edit(*at) || sign == ' ' || sign == '\\';
        if (old_left == 0 && new_left == 0 && !has_sign)
            break;
        old_left -= sign != '+' && sign != '\\';
        new_left -= sign != '-' && sign != '\\';
        in_context = is_edit(*at) || (in_context && (has_sign || sign == '\t' || !sign));
        if (in_context && sign)
            end = at + 1;
    }
    return end;
}

static void read_unified_hunk(Reader *reader)
{
    FmHunk *hunk = start_hunk(reader);
    const char *header = *reader->at++;
    int old_count = -1, new_count = -1;
    if (read_range(header, "@ -", &hunk->line, &old_count))
        read_range(header, " +", &hunk->new_line, &new_count);

    for (char **end = find_hunk_end(reader->at, old_count, new_count); reader->at < end;
         reader->at++) {
        const char *line = *reader->at;
        if (line[0] == '\\')
            hunk->unterminated = reader->at[-1][0] == '+';
        else if (is_edit(line) || line[0] == ' ')
            add_line(hunk, line[0], line + 1);
        else
            add_line(hunk, ' ', line);
    }
}

static bool is_marker(const char *line, char sign, const char *word)
{
    size_t length = strspn(line, (char[]){sign, '\0'});
    g_autofree char *rest = g_strstrip(g_strdup(line + length));
    return length >= 5 && g_ascii_strcasecmp(rest, word) == 0;
}

/* A line with nothing but a file's name, perhaps in Markdown, names the next edit's file. */
static void read_path_line(Reader *reader)
{
    g_autofree char *line = g_strdup(*reader->at++);
    const char *name = g_strstrip(g_strdelimit(line, "`*#", ' '));
    if (g_ascii_strncasecmp(name, "file:", 5) == 0)
        name += 5 + strspn(name + 5, " ");
    g_autofree char *path = g_strndup(name, strlen(name) - g_str_has_suffix(name, ":"));
    const char *dot = strrchr(path, '.');
    bool has_extension = dot && dot[1] && !strchr(dot, ' ') && !strchr(dot, '/');
    if (has_extension || (*path && !strchr(path, ' ') && !g_str_has_suffix(name, ":") && !dot)) {
        fm_text_set(&reader->path, path);
        reader->prefixed = reader->creates = false;
    }
}

static bool read_search_block(Reader *reader, GError **error)
{
    FmHunk *hunk = start_hunk(reader);
    hunk->is_search = true;
    char sign = '-';
    for (reader->at++; *reader->at; reader->at++) {
        if (sign == '-' && is_marker(*reader->at, '=', "")) {
            sign = '+';
        } else if (sign == '+' && is_marker(*reader->at, '>', "REPLACE")) {
            reader->at++;
            return true;
        } else {
            add_line(hunk, sign, *reader->at);
        }
    }
    return fm_fail(error, FM_ERROR_USAGE,
                   "edit %u is cut short: it needs a \"=======\" and a \">>>>>>> REPLACE\" line",
                   reader->hunks->len);
}

static bool read_all(Reader *reader, GError **error)
{
    bool unified = false;
    while (*reader->at) {
        if (is_file_header(reader->at)) {
            read_file_header(reader);
            unified = true;
        } else if (g_str_has_prefix(*reader->at, "@@")) {
            read_unified_hunk(reader);
        } else if (is_marker(*reader->at, '<', "SEARCH")) {
            if (!read_search_block(reader, error))
                return false;
        } else if (g_str_has_prefix(*reader->at, "GIT binary patch") ||
                   g_str_has_prefix(*reader->at, "rename from ")) {
            return fm_fail(error, FM_ERROR_USAGE,
                           "the patch renames a file or changes a binary one; only edits to text "
                           "can be checked");
        } else if (unified || is_fence(*reader->at)) {
            reader->at++;
        } else {
            read_path_line(reader);
        }
        if (reader->hunks->len > MOST_HUNKS)
            return fm_fail(error, FM_ERROR_USAGE, "the patch has more than %d hunks", MOST_HUNKS);
    }
    return reader->hunks->len > 0 ||
           fm_fail(error, FM_ERROR_USAGE,
                   "the text is neither a unified diff (with \"@@\" lines) nor search-and-replace "
                   "edits (with \"<<<<<<< SEARCH\" lines)");
}

GPtrArray *fm_hunks_parse(const char *text, GError **error)
{
    if (strlen(text) > FM_LIMIT_PATCH) {
        fm_fail(error, FM_ERROR_USAGE, "the patch is larger than %zu bytes", FM_LIMIT_PATCH);
        return NULL;
    }
    g_auto(GStrv) lines = fm_text_lines(text);
    /* A diff of a CRLF file that was itself saved with CRLF has two carriage returns. */
    for (char **line = lines; *line; line++) {
        if (g_str_has_suffix(*line, "\r"))
            (*line)[strlen(*line) - 1] = '\0';
    }
    g_autoptr(GPtrArray) hunks = g_ptr_array_new_with_free_func(free_hunk);
    Reader reader = {.at = lines, .hunks = hunks};
    bool read = read_all(&reader, error);
    g_free(reader.path);
    return read ? g_steal_pointer(&hunks) : NULL;
}
