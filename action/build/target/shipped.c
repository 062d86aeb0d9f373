#include "build/target/shipped.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/scan.h"
#include "build/project/clusterfuzz.h"
#include "record/paths.h"

#define MOST_VALUES 2
#define DEEPEST_VARIABLE 3

static const char build_files[] =
    "(?i)(^|/)(CMakeLists\\.txt|meson\\.build|[^/]*makefile[^/]*|[^/]*\\.(cmake|mk|sh))$";

/* Adds the macros of the #ifdef lines that are still open at `position`. */
static void add_guards(GString *macros, const char *code, const char *position)
{
    g_autofree char *before = g_strndup(code, position - code);
    g_auto(GStrv) lines = g_strsplit(before, "\n", -1);
    g_autoptr(GPtrArray) open = fm_strings_new();
    for (char **line = lines; *line; line++) {
        if (*g_strchug(*line) != '#')
            continue;
        if (open->len > 0 && fm_scan_has("^#\\s*(endif|else|elif)", *line))
            g_ptr_array_remove_index(open, open->len - 1);
        if (fm_scan_has("^#\\s*(if|else|elif)", *line))
            g_ptr_array_add(
                open, fm_scan_first(
                          "^#\\s*(?:el)?if(?:def|\\s+defined)?[\\s(]+([A-Za-z]\\w*)[\\s)]*$", *line)
                          ?: g_strdup(""));
    }
    FM_EACH(const char, macro, open)
        if (*macro)
            g_string_append_printf(macros, "-D%s\n", macro);
}

static char *read_build_files(const FmBuild *build)
{
    GString *all = g_string_new(NULL);
    FM_EACH(const FmEntry, entry, build->plan->entries) {
        g_autofree char *text =
            fm_scan_has(build_files, entry->path)
                ? fm_file_read_text_beneath(build->layout->source.host, entry->path, FM_MIB, NULL)
                : NULL;
        if (text && all->len < FM_LIMIT_SOURCE_FILE)
            g_string_append_printf(all, "%s\n", text);
    }
    return g_string_free(all, false);
}

/* Follows a variable of CMake, make or the shell through its assignment or its loop. */
static void add_values(GPtrArray *values, const char *scripts, const char *words, int depth)
{
    g_autoptr(GPtrArray) list = fm_scan_all("([^\\s\"';]+)", words);
    FM_EACH(const char, word, list) {
        g_autofree char *name = fm_scan_first("^\\$[{(]?(\\w+)", word);
        if (!name && values->len < MOST_VALUES && !fm_scan_has("^(IN|LISTS|ITEMS)$", word))
            fm_strings_add_once(values, word);
        if (!name || depth == DEEPEST_VARIABLE)
            continue;
        g_autofree char *pattern =
            g_strdup_printf("(?|(?i:foreach|set)\\s*\\(\\s*%s\\s+([^)]+)|\\bfor\\s+%s\\s+in\\s+([^;"
                            "\\n]+)|^%s\\s*:?=(.+))",
                            name, name, name);
        g_autofree char *more = fm_scan_first(pattern, scripts);
        add_values(values, scripts, more ?: "", depth + 1);
    }
}

GPtrArray *fm_shipped_macro_sets(const FmBuild *build, const char *code)
{
    g_autoptr(GString) guards = g_string_new(NULL);
    add_guards(guards, code, fm_scan_definition(code, FM_HARNESS_ENTRY) ?: code);
    GPtrArray *sets = fm_strings_new();
    g_autofree char *needed = fm_scan_first(
        "^\\s*#\\s*if(?:ndef\\s+|\\s*!\\s*defined[\\s(]*)([A-Za-z]\\w*)[\\s)]*#\\s*error", code);
    if (!needed) {
        fm_strings_add(sets, guards->str, NULL);
        return sets;
    }
    g_autofree char *scripts = read_build_files(build);
    g_autofree char *pattern = g_strdup_printf("(?:-D|\\b)%s=((?:\\$\\(\\w+\\)|[^\\s)])+)", needed);
    g_autofree char *given = fm_scan_first(pattern, scripts);
    g_autoptr(GPtrArray) values = fm_strings_new();
    add_values(values, scripts, given ?: "", 0);
    if (values->len == 0)
        fm_strings_add(values, "1", NULL);
    FM_EACH(const char, value, values)
        g_ptr_array_add(sets, g_strdup_printf("%s-D%s=%s\n", guards->str, needed, value));
    return sets;
}

/* A build could still turn its files into symlinks, so readers get a copy of ours. */
static bool add_copy(const FmBuild *build, GPtrArray *list, const char *file)
{
    g_autoptr(GBytes) content = fm_layout_read(build->layout, file);
    if (!content || g_bytes_get_size(content) == 0)
        return false;
    g_autofree char *digest = fm_file_content_name(content);
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *copy = g_build_filename(build->options.work, "scratch", digest, name, NULL);
    if (fm_file_write(copy, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content),
                      NULL))
        fm_strings_add_once(list, copy);
    return true;
}

/* Adds the repository's files and folders that match, and says whether there were any. */
static bool add_matching(const FmBuild *build, GPtrArray *list, const char *pattern, bool folders)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    guint before = list->len;
    FM_EACH(const FmEntry, entry, build->plan->entries) {
        bool fits = entry->digest ? !folders || g_str_has_suffix(entry->path, ".zip") : folders;
        if (fits && !entry->link && g_regex_match(regex, entry->path, 0, NULL))
            g_ptr_array_add(list, g_build_filename(build->options.source, entry->path, NULL));
    }
    return list->len > before;
}

static char *find_setting(const char *options, const char *key)
{
    g_autofree char *pattern =
        g_strdup_printf("(?i)^[ \\t]*%s[ \\t]*[=:][ \\t]*[\"']?(.*?)[\"']?\\s*$", key);
    return fm_scan_first(pattern, options);
}

static bool read_options(const FmBuild *build, FmHarness *harness, const char *folder,
                         const char *stem)
{
    g_autofree char *file = g_strdup_printf("%s/%s.options", folder, stem);
    g_autoptr(GBytes) content = fm_layout_read(build->layout, file);
    if (!content || g_bytes_get_size(content) == 0)
        return false;
    const char *options = g_bytes_get_data(content, NULL);
    g_autofree char *length = find_setting(options, "max_len");
    guint64 number = 0;
    if (length && g_ascii_string_to_unsigned(length, 10, 0, G_MAXUINT64, &number, NULL))
        harness->max_length = (int)MIN(number, FM_LIMIT_INPUT);
    else if (length)
        fm_log_warn("%s.options: max_len is no number, and is ignored.", stem);
    g_autofree char *name = find_setting(options, "dict");
    g_autofree char *dictionary = name ? g_build_filename(folder, name, NULL) : NULL;
    if (dictionary && !add_copy(build, harness->dictionaries, dictionary))
        fm_log_warn("%s.options names the dictionary %s, which is not beside it.", stem, name);
    g_autofree char *may_fail = find_setting(options, "allocator_may_return_null");
    harness->malloc_may_fail = may_fail && fm_scan_has("(?i)^(1|true|yes)$", may_fail);
    g_autoptr(GPtrArray) others = fm_scan_all(
        "(?i)^[ \\t]*(?!(?:max_len|dict|allocator_may_return_null)\\b)(\\w+)[ \\t]*[=:]", options);
    g_autofree char *keys = fm_strings_join(others, ", ");
    if (others->len > 0)
        fm_log_warn(
            "%s.options: only max_len, dict and allocator_may_return_null are followed, not %s.",
            stem, keys);
    return true;
}

static void add_from_repository(const FmBuild *build, FmHarness *harness, bool has_options)
{
    g_autofree char *stem = fm_path_stem(harness->path);
    g_autofree char *file = fm_layout_name(build->layout, harness->path);
    g_autofree char *folder = g_path_get_dirname(file);
    if (!has_options)
        read_options(build, harness, folder, stem);

    const char *slash = strrchr(harness->path, '/');
    g_autofree char *beside =
        g_regex_escape_string(harness->path, slash ? (int)(slash + 1 - harness->path) : 0);
    g_autofree char *name = g_regex_escape_string(stem, -1);
    g_autofree char *own_seeds = g_strdup_printf(
        "(^|/)(%s[-_.](seed[-_]corpus|corpus|seeds|in)(\\.zip)?|(corpus|corpora|seeds)/%s)$", name,
        name);
    g_autofree char *near_seeds =
        g_strdup_printf("^%s((seed[-_])?corpus|seeds|inputs?|in|testcases)$", beside);
    if (harness->seeds->len == 0 && !add_matching(build, harness->seeds, own_seeds, true))
        add_matching(build, harness->seeds, near_seeds, true);
    g_autofree char *own_tokens = g_strdup_printf("(^|/)%s\\.dict$", name);
    g_autofree char *near_tokens = g_strdup_printf("^%s(dict\\w*/)?[^/]+\\.dict$", beside);
    if (harness->dictionaries->len == 0 &&
        !add_matching(build, harness->dictionaries, own_tokens, false))
        add_matching(build, harness->dictionaries, near_tokens, false);
}

void fm_shipped_add_material(const FmBuild *build, FmHarness *harness)
{
    g_autofree char *out = g_build_filename(build->layout->tree.name, FM_CLUSTERFUZZ_OUT, NULL);
    bool has_options = read_options(build, harness, out, harness->name);
    g_autofree char *seeds = g_strdup_printf("%s/%s_seed_corpus.zip", out, harness->name);
    add_copy(build, harness->seeds, seeds);
    g_autofree char *tokens = g_strdup_printf("%s/%s.dict", out, harness->name);
    if (harness->dictionaries->len == 0)
        add_copy(build, harness->dictionaries, tokens);
    if (harness->path)
        add_from_repository(build, harness, has_options);
}
