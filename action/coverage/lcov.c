#include "coverage/lcov.h"

#include <string.h>

typedef struct {
    guint32 line;
    guint32 hits;
} Count;

static int compare_lines(const void *first, const void *second)
{
    guint32 a = ((const Count *)first)->line, b = ((const Count *)second)->line;
    return (a > b) - (a < b);
}

/* From "LINE,HITS" or "LINE,BLOCK,BRANCH,HITS", where HITS is "-" for a block that never ran. */
static void add_count(GArray *counts, const char *fields)
{
    const char *hits = strrchr(fields, ',');
    guint64 line = g_ascii_strtoull(fields, NULL, 10);
    if (!hits || line == 0 || line > G_MAXINT)
        return;
    guint64 number = g_ascii_strtoull(hits + 1, NULL, 10);
    /* A crash leaves a function's counters out of step, and their difference then wraps round. */
    Count count = {(guint32)line, number > G_MAXINT64 / 2 ? 0 : (guint32)MIN(number, G_MAXUINT32)};
    g_array_append_val(counts, count);
}

/* The sort is stable, which keeps the two sides of a branch together. */
static void move_counts(GArray *counts, GArray *lines, GArray *hits)
{
    g_array_sort(counts, compare_lines);
    for (guint i = 0; i < counts->len; i++) {
        g_array_append_val(lines, g_array_index(counts, Count, i).line);
        g_array_append_val(hits, g_array_index(counts, Count, i).hits);
    }
    g_array_set_size(counts, 0);
}

GPtrArray *fm_lcov_parse(const char *text)
{
    GPtrArray *files = fm_file_coverage_list_new();
    g_autoptr(FmFileCoverage) file = NULL;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Count));
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Count));
    g_autoptr(GString) row = g_string_new(NULL);
    while (*text) {
        size_t length = strcspn(text, "\n");
        g_string_append_len(g_string_truncate(row, 0), text, (gssize)length);
        text += length + (text[length] == '\n');
        if (!file && g_str_has_prefix(row->str, "SF:")) {
            file = fm_file_coverage_new();
            file->path = g_strdup(row->str + strlen("SF:"));
        } else if (file && g_str_has_prefix(row->str, "DA:")) {
            add_count(lines, row->str + strlen("DA:"));
        } else if (file && g_str_has_prefix(row->str, "BRDA:")) {
            add_count(branches, row->str + strlen("BRDA:"));
        } else if (file && g_str_equal(row->str, "end_of_record")) {
            move_counts(lines, file->lines, file->line_hits);
            move_counts(branches, file->branch_lines, file->branch_hits);
            g_ptr_array_add(files, g_steal_pointer(&file));
        }
    }
    return files;
}
