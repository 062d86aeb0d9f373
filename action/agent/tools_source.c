/* Tools that read the project, and the one that builds it. */
#include "agent/tools.h"

#include "base/file.h"
#include "base/limits.h"
#include "coverage/coverage.h"

#define DEFAULT_LINES 200
#define LONGEST_LINE 400
#define MOST_MATCHES 80
#define MOST_PATHS 5
#define LOG_LINES 80

static char *root_of(const FmToolbox *toolbox)
{
    return g_build_filename(toolbox->work, "src", NULL);
}

/* A path relative to the repository, without "." parts; empty for its top. */
static char *clean_path(const char *path, GError **error)
{
    if (path && *path && !fm_path_is_confined(path)) {
        fm_fail(error, FM_ERROR_USAGE, "give a path inside the repository, from its top");
        return NULL;
    }
    g_autofree char *whole = g_canonicalize_filename(path ? path : "", "/");
    return g_strdup(whole + 1);
}

GStrv fm_tool_source_lines(const FmToolbox *toolbox, const char *path, GError **error)
{
    g_autofree char *root = root_of(toolbox);
    g_autofree char *clean = clean_path(path, error);
    g_autofree char *text =
        clean ? fm_file_read_text_beneath(root, clean, FM_LIMIT_SOURCE_FILE, error) : NULL;
    return text ? fm_text_lines(text) : NULL;
}

static GPtrArray *files_below(const FmToolbox *toolbox, const cJSON *arguments, GError **error)
{
    g_autofree char *folder = clean_path(fm_json_string(arguments, "path"), error);
    if (!folder)
        return NULL;
    g_autofree char *root = root_of(toolbox);
    g_autoptr(GPtrArray) all = fm_folder_list(root, true);
    GPtrArray *files = fm_strings_new();
    FM_EACH(const char, file, all) {
        if (!*folder || g_str_equal(file, folder) || fm_path_below(folder, file))
            fm_strings_add(files, file, NULL);
    }
    return files;
}

bool fm_tool_list_source(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(toolbox, arguments, error);
    if (!files)
        return false;
    /* A large folder shows a sample, so that it cannot hide the others. */
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint most = files->len <= 400 ? files->len : 12;
    FM_EACH(const char, file, files) {
        char *folder = g_path_get_dirname(file);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, folder)) + 1;
        if (count <= most || g_str_equal(folder, "."))
            g_string_append_printf(out, "%s\n", file);
        else if (count == most + 1)
            g_string_append_printf(out, "%s/ has more; search_source looks at all\n", folder);
        g_hash_table_insert(counts, folder, GUINT_TO_POINTER(count));
    }
    return true;
}

static void append_line(GString *out, guint number, const char *line)
{
    g_autofree char *clipped = fm_text_clip(line, LONGEST_LINE);
    g_string_append_printf(out, "%u\t%s\n", number, clipped);
}

bool fm_tool_read_source(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_auto(GStrv) lines = fm_tool_source_lines(toolbox, fm_json_string(arguments, "path"), error);
    if (!lines)
        return false;
    guint total = g_strv_length(lines);
    guint first = MAX(1, fm_json_integer(arguments, "line"));
    guint count = fm_json_integer(arguments, "count");
    guint last = MIN(total, first + (count ? count : DEFAULT_LINES) - 1);
    for (guint number = first; number <= last; number++)
        append_line(out, number, lines[number - 1]);
    if (last < total || first > total)
        g_string_append_printf(out, "[The file has %u lines.]\n", total);
    return true;
}

bool fm_tool_search_source(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(toolbox, arguments, error);
    int matches = 0;
    for (guint i = 0; files && i < files->len && matches < MOST_MATCHES &&
                      !fm_deadline_passed(toolbox->deadline);
         i++) {
        g_auto(GStrv) lines = fm_tool_source_lines(toolbox, files->pdata[i], NULL);
        for (guint index = 0; lines && lines[index] && matches < MOST_MATCHES; index++) {
            if (!strstr(lines[index], fm_json_string(arguments, "text")))
                continue;
            g_string_append_printf(out, "%s:", (char *)files->pdata[i]);
            append_line(out, index + 1, lines[index]);
            matches++;
        }
    }
    if (matches == MOST_MATCHES)
        g_string_append(out, "[There may be more. Narrow the text or the path.]\n");
    return files != NULL;
}

bool fm_tool_read_build_log(FmToolbox *toolbox, const cJSON *arguments G_GNUC_UNUSED, GString *out,
                            GError **error)
{
    g_autofree char *log =
        fm_file_read_text_beneath(toolbox->work, "build.log", FM_LIMIT_REPORT, error);
    g_auto(GStrv) lines = fm_text_lines(log ? log : "");
    guint total = g_strv_length(lines);
    for (guint index = total > LOG_LINES ? total - LOG_LINES : 0; index < total; index++)
        append_line(out, index + 1, lines[index]);
    return log != NULL;
}

bool fm_tool_set_build_recipe(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                              GError **error)
{
    if (!toolbox->set_recipe(toolbox, fm_json_string(arguments, "command"), error))
        return false;
    g_string_append(out, "The project builds. The recipe is kept for later runs.");
    return true;
}

static const FmFunction *find_function(const FmToolbox *toolbox, const char *name)
{
    FM_EACH(const FmFunction, function, toolbox->functions) {
        if (g_strcmp0(function->name, name) == 0)
            return function;
    }
    return NULL;
}

static bool has_run(const FmCoverage *coverage, const FmFunction *function)
{
    for (int line = function ? function->line : 1; function && line <= function->end_line; line++) {
        gint64 hits = fm_coverage_line_hits(coverage, function->path, line);
        if (hits >= 0)
            return hits > 0;
    }
    return false;
}

bool fm_tool_list_api(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    if (!toolbox->generator)
        return fm_fail(error, FM_ERROR_FAILED,
                       "the API could not be read. Read the headers instead.");
    g_autoptr(GPtrArray) entries = fm_generator_entry_points(toolbox->generator);
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(toolbox->campaign);
    const char *text = fm_json_string(arguments, "text");
    FM_EACH(const FmEntryPoint, entry, entries) {
        const char *declaration = entry->signature ? entry->signature : entry->function;
        bool reached = entry->harness || has_run(coverage, find_function(toolbox, entry->function));
        if ((text && !strstr(declaration, text)) ||
            (reached && fm_json_bool(arguments, "unreached")))
            continue;
        g_string_append_printf(out, "%s  [%s:%d; %s%s]\n", declaration,
                               entry->path ? entry->path : "?", entry->line,
                               entry->harness ? "in harness " : "",
                               entry->harness ? entry->harness
                               : reached      ? "reached"
                               : entry->note  ? entry->note
                                              : "unreached");
    }
    return true;
}

bool fm_tool_call_path(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    const FmFunction *target = find_function(toolbox, fm_json_string(arguments, "function"));
    if (!target)
        return fm_fail(error, FM_ERROR_USAGE, "the library defines no function of that name");
    /* Outward from the target, so that each caller knows its next step toward it. */
    g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_hash_table_insert(next, (void *)target, NULL);
    g_ptr_array_add(queue, (void *)target);
    int paths = 0;
    for (guint i = 0; i < queue->len && paths < MOST_PATHS; i++) {
        FmFunction *callee = queue->pdata[i];
        paths += callee->is_public;
        for (const FmFunction *step = callee; callee->is_public && step;
             step = g_hash_table_lookup(next, step))
            g_string_append_printf(out, "%s (%s:%d)%s", step->name, step->path, step->line,
                                   step == target ? "\n" : " -> ");
        FM_EACH(FmFunction, caller, toolbox->functions) {
            if (!g_hash_table_contains(next, caller) &&
                fm_strings_contain(caller->calls, callee->name)) {
                g_hash_table_insert(next, caller, callee);
                g_ptr_array_add(queue, caller);
            }
        }
    }
    if (paths == 0)
        g_string_append(
            out,
            "No chain of direct calls from a public function. It may be called through a pointer.");
    return true;
}

bool fm_tool_list_callers(FmToolbox *toolbox, const cJSON *arguments, GString *out, GError **error)
{
    if (!toolbox->generator)
        return fm_fail(error, FM_ERROR_FAILED, "the API could not be read");
    g_autofree char *text = fm_generator_describe_callers(
        toolbox->generator, fm_json_string(arguments, "function"), error);
    g_string_append(out, text ?: "");
    return text != NULL;
}

bool fm_tool_read_change(FmToolbox *toolbox, const cJSON *arguments G_GNUC_UNUSED, GString *out,
                         GError **error G_GNUC_UNUSED)
{
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(toolbox->campaign);
    g_string_append(out, toolbox->changed->len
                             ? "The changed lines. A ! marks those that no input has run.\n"
                             : "This run has no base, or the same code.");
    FM_EACH(const FmLines, file, toolbox->changed) {
        g_auto(GStrv) lines = fm_tool_source_lines(toolbox, file->path, NULL);
        for (guint i = 0, count = lines ? g_strv_length(lines) : 0; i < file->lines->len; i++) {
            guint32 line = g_array_index(file->lines, guint32, i);
            if (line >= 1 && line <= count)
                g_string_append_printf(
                    out, "%s:%u:%s %s\n", file->path, line,
                    fm_coverage_line_hits(coverage, file->path, (int)line) == 0 ? "!" : "",
                    lines[line - 1]);
        }
    }
    return true;
}
