#include "report/lcov.h"

FmCount fm_lcov_count(const GArray *hits)
{
    FmCount count = {.total = hits->len};
    for (guint index = 0; index < hits->len; index++)
        count.covered += g_array_index(hits, guint32, index) > 0;
    return count;
}

static void write_file(GString *out, const FmFileCoverage *file)
{
    /* The format has no escapes, and a line break would start a record of the name's choosing. */
    g_autofree char *path = g_strdelimit(g_strdup(file->path), "\r\n", '?');
    g_string_append_printf(out, "SF:%s\n", path);

    guint32 previous = 0;
    guint branch = 0;
    for (guint index = 0; index < MIN(file->branch_lines->len, file->branch_hits->len); index++) {
        guint32 line = g_array_index(file->branch_lines, guint32, index);
        branch = line == previous ? branch + 1 : 0;
        previous = line;
        g_string_append_printf(out, "BRDA:%u,0,%u,%u\n", line, branch,
                               g_array_index(file->branch_hits, guint32, index));
    }
    FmCount branches = fm_lcov_count(file->branch_hits);
    g_string_append_printf(out, "BRF:%d\nBRH:%d\n", (int)branches.total, (int)branches.covered);

    for (guint index = 0; index < MIN(file->lines->len, file->line_hits->len); index++)
        g_string_append_printf(out, "DA:%u,%u\n", g_array_index(file->lines, guint32, index),
                               g_array_index(file->line_hits, guint32, index));
    FmCount lines = fm_lcov_count(file->line_hits);
    g_string_append_printf(out, "LF:%d\nLH:%d\nend_of_record\n", (int)lines.total,
                           (int)lines.covered);
}

char *fm_lcov_render(const FmCoverage *coverage)
{
    GString *out = g_string_new(NULL);
    FM_EACH(const FmFileCoverage, file, coverage->files)
        write_file(out, file);
    return g_string_free(out, FALSE);
}
