#include "coverage/gaps.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "coverage/coverage.h"

enum {
    GUARD_LINES = 4,
    GUARD_BYTES = 240,
    CALLEES_PER_GAP = 500
};

/* A function that no input entered. */
typedef struct {
    const FmFunction *function;
    int lines;
} Unentered;

typedef struct {
    const FmFileCoverage *file;
    GStrv text;
    int line_count;
    GPtrArray *functions;  /* FmFunction of this file */
    GHashTable *unentered; /* the last part of a function's name to Unentered */
} Scan;

static int number_at(const GArray *numbers, guint index)
{
    return (int)MIN(g_array_index(numbers, guint32, index), G_MAXINT);
}

/* The index of the first of the sorted `lines` that is not before `line`. */
static guint first_from(const GArray *lines, int line)
{
    guint low = 0, high = lines->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (number_at(lines, middle) < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *short_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static GHashTable *index_unentered(const FmCoverage *coverage, const GPtrArray *functions)
{
    GHashTable *unentered = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FM_EACH(const FmFunction, function, functions) {
        const FmFileCoverage *file =
            function->path ? fm_coverage_file(coverage, function->path) : NULL;
        if (!file || !function->name)
            continue;
        guint first = first_from(file->lines, function->line);
        guint end = first_from(file->lines, function->end_line + 1);
        if (first < end && number_at(file->line_hits, first) == 0) {
            Unentered entry = {function, (int)(end - first)};
            g_hash_table_insert(unentered, (char *)short_name(function->name),
                                g_memdup2(&entry, sizeof entry));
        }
    }
    return unentered;
}

/* The lines of a function that was never entered and of all such that it calls, each once. */
static int weigh_callee(const Scan *scan, const char *name, GHashTable *counted)
{
    Unentered *callee = g_hash_table_lookup(scan->unentered, name);
    if (!callee || g_hash_table_size(counted) >= CALLEES_PER_GAP ||
        !g_hash_table_add(counted, callee))
        return 0;
    int lines = callee->lines;
    FM_EACH(const char, called, callee->function->calls)
        lines += weigh_callee(scan, short_name(called), counted);
    return lines;
}

static const char *line_text(const Scan *scan, int line)
{
    return line >= 1 && line <= scan->line_count ? scan->text[line - 1] : "";
}

static int weigh_calls(const Scan *scan, int line, GHashTable *counted)
{
    static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_";
    int lines = 0;
    for (const char *at = line_text(scan, line); *(at += strcspn(at, letters));) {
        size_t length = strspn(at, letters);
        g_autofree char *word = g_strndup(at, length);
        lines += weigh_callee(scan, word, counted);
        at += length;
    }
    return lines;
}

/* What was not run from the guard's line to `last`, and what only those lines call. */
static int weigh(const Scan *scan, int guard, int last)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    const FmFileCoverage *file = scan->file;
    int lines = weigh_calls(scan, guard, counted);
    for (guint i = first_from(file->lines, guard);
         i < file->lines->len && number_at(file->lines, i) <= last; i++) {
        if (number_at(file->line_hits, i) == 0)
            lines += 1 + weigh_calls(scan, number_at(file->lines, i), counted);
    }
    return lines;
}

/* The line, and those after it until its brackets close. */
static char *guard_text(const Scan *scan, int line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int depth = 0;
    for (int i = 0; i == 0 || (i < GUARD_LINES && depth > 0); i++) {
        g_autofree char *part = g_strstrip(g_strdup(line_text(scan, line + i)));
        g_string_append_printf(text, "%s%s", i ? " " : "", part);
        for (const char *at = part; *at; at++)
            depth += (*at == '(') - (*at == ')');
    }
    return fm_text_clip(text->str, GUARD_BYTES);
}

static const FmFunction *function_at(const Scan *scan, int line)
{
    FM_EACH(const FmFunction, function, scan->functions) {
        if (function->line <= line && line <= function->end_line)
            return function;
    }
    return NULL;
}

/* The lines, each once, of the branches that went one way only. llvm-cov lists both in a row. */
static GArray *one_sided_lines(const FmFileCoverage *file)
{
    GArray *lines = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i + 1 < file->branch_lines->len; i++) {
        int line = number_at(file->branch_lines, i);
        if (number_at(file->branch_lines, i + 1) != line)
            continue;
        bool one_sided = !number_at(file->branch_hits, i) != !number_at(file->branch_hits, i + 1);
        if (one_sided && (lines->len == 0 || number_at(lines, lines->len - 1) != line))
            g_array_append_val(lines, line);
        i++;
    }
    return lines;
}

static void add_gaps(GPtrArray *gaps, const Scan *scan, const GArray *guards)
{
    for (guint i = 0; i < guards->len; i++) {
        FmGap *gap = fm_gap_new();
        gap->path = g_strdup(scan->file->path);
        gap->line = number_at(guards, i);
        gap->guard = guard_text(scan, gap->line);
        int last = i + 1 < guards->len ? number_at(guards, i + 1) - 1 : G_MAXINT;
        const FmFunction *function = function_at(scan, gap->line);
        if (function) {
            gap->function = g_strdup(function->name);
            last = MIN(last, function->end_line);
        }
        gap->lines_behind = weigh(scan, gap->line, last);
        g_ptr_array_add(gaps, gap);
    }
}

static int compare_gaps(const void *first, const void *second)
{
    return (*(const FmGap *const *)second)->lines_behind -
           (*(const FmGap *const *)first)->lines_behind;
}

GPtrArray *fm_gaps_find(const FmCoverage *coverage, const char *root, const GPtrArray *functions,
                        guint most)
{
    GPtrArray *gaps = fm_gap_list_new();
    g_autoptr(GHashTable) unentered = index_unentered(coverage, functions);
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        g_autoptr(GArray) guards = one_sided_lines(file);
        if (guards->len == 0)
            continue;
        g_autofree char *source =
            fm_file_read_text_beneath(root, file->path, FM_LIMIT_SOURCE_FILE, NULL);
        g_auto(GStrv) text = fm_text_lines(source ? source : "");
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        FM_EACH(FmFunction, function, functions) {
            if (g_strcmp0(function->path, file->path) == 0)
                g_ptr_array_add(own, function);
        }
        add_gaps(gaps, &(Scan){file, text, (int)g_strv_length(text), own, unentered}, guards);
    }
    g_ptr_array_sort(gaps, compare_gaps);
    g_ptr_array_set_size(gaps, (int)MIN(gaps->len, most));
    return gaps;
}
