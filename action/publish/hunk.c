#include "publish/hunk.h"

#include <string.h>

FM_DEFINE_RECORD(FmHunkEdit, fm_hunk_edit, FM_FIELD(FmHunkEdit, offset, INT),
                 FM_FIELD(FmHunkEdit, removed, INT), FM_FIELD(FmHunkEdit, added, STRINGS));

FM_DEFINE_RECORD(FmHunk, fm_hunk, FM_FIELD(FmHunk, path, STRING), FM_FIELD(FmHunk, old_start, INT),
                 FM_FIELD(FmHunk, new_start, INT), FM_FIELD(FmHunk, before, STRINGS),
                 FM_FIELD(FmHunk, after, STRINGS),
                 FM_FIELD_OF(FmHunk, edits, RECORDS, &fm_hunk_edit_type));

/* A header leaves out a length of one. */
static int number(const GMatchInfo *header, int group)
{
    g_autofree char *digits = g_match_info_fetch(header, group);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 1;
}

/* Reads from `line` on, and returns the line after the hunk, or NULL. */
static char **read_lines(FmHunk *hunk, char **line, guint old_length, guint new_length)
{
    FmHunkEdit *edit = NULL;
    for (; hunk->before->len < old_length || hunk->after->len < new_length; line++) {
        if (!*line || !**line || !strchr(" +-\\", **line))
            return NULL;
        char sign = **line;
        if (sign == '\\') /* "\ No newline at end of file" */
            continue;
        if (sign == ' ') {
            edit = NULL;
        } else if (!edit) {
            edit = fm_hunk_edit_new();
            edit->offset = (int)hunk->before->len;
            g_ptr_array_add(hunk->edits, edit);
        }
        if (sign != '+')
            fm_strings_add(hunk->before, *line + 1, NULL);
        if (sign != '-')
            fm_strings_add(hunk->after, *line + 1, NULL);
        if (sign == '+')
            fm_strings_add(edit->added, *line + 1, NULL);
        if (sign == '-')
            edit->removed++;
    }
    return hunk->before->len == old_length && hunk->after->len == new_length ? line : NULL;
}

GPtrArray *fm_hunk_read_all(const char *diff)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "^@@ -(\\d{1,8})(?:,(\\d{1,8}))? \\+(\\d{1,8})(?:,(\\d{1,8}))? @@", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) hunks = fm_hunk_list_new();
    g_auto(GStrv) lines = g_strsplit(diff, "\n", 0);
    g_autofree char *path = NULL;
    for (char **line = lines; *line;) {
        g_autoptr(GMatchInfo) header = NULL;
        if (g_str_has_prefix(*line, "+++ ")) {
            const char *name = g_str_has_prefix(*line, "+++ b/") ? *line + strlen("+++ b/") : NULL;
            g_free(path);
            path = name ? g_strndup(name, strcspn(name, "\t\r")) : NULL;
        }
        if (!g_regex_match(pattern, *line++, 0, &header))
            continue;
        FmHunk *hunk = fm_hunk_new();
        g_ptr_array_add(hunks, hunk);
        hunk->path = g_strdup(path);
        hunk->old_start = number(header, 1);
        hunk->new_start = number(header, 3);
        line = read_lines(hunk, line, number(header, 2), number(header, 4));
        if (!line)
            return NULL;
    }
    return g_steal_pointer(&hunks);
}
