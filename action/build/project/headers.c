#include "build/project/headers.h"

#include <string.h>

#include "base/file.h"
#include "base/scan.h"
#include "build/project/invocation.h"
#include "build/project/systems.h"
#include "record/paths.h"

#define MOST_GUESSED_FOLDERS 200

static const char *const standard_headers[] = {
    "assert.h", "ctype.h",  "endian.h", "errno.h",   "features.h", "float.h",   "inttypes.h",
    "limits.h", "locale.h", "math.h",   "memory.h",  "signal.h",   "stdbool.h", "stddef.h",
    "stdint.h", "stdio.h",  "stdlib.h", "string.h",  "strings.h",  "time.h",    "unistd.h",
    "wchar.h",  "dirent.h", "getopt.h", "pthread.h", "error.h"};

static bool has_folder(const GPtrArray *flags, const char *folder)
{
    FM_EACH(const char, flag, flags)
        if (g_strcmp0(fm_invocation_include_folder(flag), folder) == 0)
            return true;
    return false;
}

/* A folder with a string.h of its own must not come before the system's. */
static void add_folder(GPtrArray *flags, const FmLayout *layout, const char *folder)
{
    if (has_folder(flags, folder))
        return;
    bool shadows = false;
    for (size_t i = 0; i < G_N_ELEMENTS(standard_headers) && !shadows; i++) {
        g_autofree char *file = g_build_filename(folder, standard_headers[i], NULL);
        g_autofree char *there = fm_layout_resolve(layout, file);
        shadows = there != NULL;
    }
    g_ptr_array_add(flags, g_strconcat(shadows ? "-iquote" : "-I", folder, NULL));
}

/* Lets it be included by its bare name, and as it stands below an include folder. */
static void add_folders_of(GPtrArray *flags, const FmLayout *layout, const char *header)
{
    g_autofree char *top = fm_scan_first("^(.*/(?:include|inc))/", header);
    g_autofree char *folder = g_path_get_dirname(header);
    if (top && fm_layout_relative(layout, top))
        add_folder(flags, layout, top);
    add_folder(flags, layout, folder);
}

static bool is_candidate(const FmPlan *plan, const char *path)
{
    return fm_path_is_header(path) && !fm_path_is_retired(path) &&
           (!*plan->folder || fm_path_below(plan->folder, path));
}

GPtrArray *fm_headers_guess_flags(const FmPlan *plan, const FmLayout *layout)
{
    GPtrArray *flags = fm_strings_new();
    g_autofree char *root = fm_layout_name(layout, plan->folder);
    add_folder(flags, layout, root);
    FM_EACH(const FmEntry, entry, plan->entries) {
        if (!is_candidate(plan, entry->path) || flags->len >= MOST_GUESSED_FOLDERS ||
            !fm_path_role_is_linked(fm_path_folder_role(entry->path)) ||
            fm_scan_has("(?i)(^|/)(win(32|64|dows)?|msvc\\w*)/", entry->path))
            continue;
        g_autofree char *file = fm_layout_name(layout, entry->path);
        g_autofree char *above = g_canonicalize_filename("../..", file);
        add_folders_of(flags, layout, file);
        if (fm_layout_relative(layout, above))
            add_folder(flags, layout, above);
    }
    return flags;
}

/* The file that an installed header is a copy of; the repository's own is listed first. */
static const char *find_original(const FmLayout *layout, const GPtrArray *originals,
                                 const char *installed)
{
    g_autoptr(GBytes) content = fm_layout_read(layout, installed);
    FM_EACH(const char, original, originals) {
        if (!content || !g_str_has_suffix(original, strrchr(installed, '/')))
            continue;
        g_autoptr(GBytes) other = fm_layout_read(layout, original);
        if (other && g_bytes_equal(content, other))
            return original;
    }
    return installed;
}

static void add_headers_in(GPtrArray *headers, const FmLayout *layout, const char *folder)
{
    g_autoptr(GPtrArray) files = fm_layout_list(layout, folder);
    FM_EACH(const char, file, files)
        if (fm_path_is_header(file))
            fm_strings_add(headers, file, NULL);
}

static void take_installed(FmPlan *plan, const FmLayout *layout)
{
    g_autofree char *stage = g_build_filename(layout->tree.name, FM_STAGE_FOLDER, NULL);
    g_autoptr(GPtrArray) installed = fm_strings_new();
    add_headers_in(installed, layout, stage);
    g_autoptr(GPtrArray) originals = fm_strings_new();
    FM_EACH(const FmEntry, entry, plan->entries)
        if (fm_path_is_header(entry->path) && !entry->link)
            g_ptr_array_add(originals, fm_layout_name(layout, entry->path));
    add_headers_in(originals, layout, layout->source.name);
    add_headers_in(originals, layout, layout->tree.name);
    FM_EACH(const char, header, installed) {
        const char *original = find_original(layout, originals, header);
        const char *path = fm_layout_relative(layout, original);
        /* The folders below include/ name the library's parts, be they "doc" or "tools". */
        g_autofree char *top =
            fm_path_is_vendored(path) ? NULL : fm_scan_first("^((?:.*?/)?include/)", path);
        FmRole role = fm_path_folder_role(top ?: path);
        if (role == FM_ROLE_LIBRARY || role == FM_ROLE_HARNESS)
            fm_strings_add_once(plan->project->headers, original);
    }
    /* Headers may include each other by their installed names. */
    FM_EACH(const char, header, installed) {
        g_autofree char *top = fm_scan_first("^(.*/include)/", header);
        if (top && !has_folder(plan->project->flags, top))
            g_ptr_array_add(plan->project->flags, g_strconcat("-idirafter", top, NULL));
    }
}

/* Where nothing is installed: an include folder's headers, else those not named private, else all.
 */
static void take_customary(FmPlan *plan, const FmLayout *layout)
{
    static const char private_names[] =
        "(?i)priv|intern|detail|(^|[/_.-])(impl|int|p|config|win32|stdafx|pch)[/.]";
    for (int leniency = 0; leniency < 3 && plan->project->headers->len == 0; leniency++) {
        FM_EACH(const FmEntry, entry, plan->entries) {
            if (!is_candidate(plan, entry->path) &&
                !(leniency == 2 && fm_path_is_header(entry->path)))
                continue;
            if (entry->link || fm_path_role(entry->path) != FM_ROLE_LIBRARY ||
                (leniency < 1 && !fm_scan_has("(^|/)(include|inc)/", entry->path)) ||
                (leniency < 2 && fm_scan_has(private_names, entry->path)))
                continue;
            g_ptr_array_add(plan->project->headers, fm_layout_name(layout, entry->path));
        }
    }
}

/* A header that gathers others lies higher up than they do, or has the shorter name. */
static int compare_headers(gconstpointer a, gconstpointer b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int by_folder = (int)((strrchr(first, '/') - first) - (strrchr(second, '/') - second));
    return by_folder ?: (int)(strlen(first) - strlen(second)) ?: strcmp(first, second);
}

/* The unit whose flags most of the project's own library shares. */
static const FmUnit *typical_unit(const FmPlan *plan)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const FmUnit *best = NULL;
    guint most = 0;
    FM_EACH(const FmUnit, unit, plan->library->len ? plan->library : plan->project->units) {
        char *key = fm_scan_digest(unit->flags);
        guint count =
            GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + (unit->role == FM_ROLE_LIBRARY);
        g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
        if (!best || count > most) {
            best = unit;
            most = count;
        }
    }
    return best;
}

/* Harnesses may use what C++11 brought, and headers what the library's own standard has. */
static char *choose_standard(const FmPlan *plan, const FmLayout *layout)
{
    FM_EACH(const FmUnit, unit, plan->project->units)
        FM_EACH(const char, flag, unit->flags)
            if (fm_scan_has("^-std=\\w+\\+\\+2", flag))
                return g_strdup(flag);
    /* A library that is all headers has no flags to show it. */
    FM_EACH(const char, header, plan->project->headers) {
        g_autofree char *code = plan->library->len ? NULL : fm_layout_read_code(layout, header);
        if (code &&
            fm_scan_has("#\\s*include\\s*<(span|concepts|bit|ranges|compare|numbers)>", code))
            return g_strdup("-std=gnu++20");
    }
    return g_strdup(FM_DEFAULT_CXX_STANDARD);
}

static void take_flags(FmPlan *plan)
{
    GPtrArray *flags = plan->project->flags;
    const FmUnit *typical = typical_unit(plan);
    if (!typical)
        return;
    FM_EACH(const char, flag, typical->flags)
        if (!fm_scan_has("^-(std=|ansi|fno-exceptions|[DU]main\\b)", flag))
            fm_strings_add_once(flags, flag);
    FM_EACH(const FmUnit, unit, plan->library) {
        FM_EACH(const char, flag, unit->flags) {
            const char *folder = fm_invocation_include_folder(flag);
            if (folder && !has_folder(flags, folder))
                fm_strings_add(flags, flag, NULL);
        }
    }
}

void fm_headers_learn(FmPlan *plan, const FmLayout *layout)
{
    FmProject *project = plan->project;
    take_flags(plan);
    take_installed(plan, layout);
    if (project->headers->len == 0)
        take_customary(plan, layout);
    g_ptr_array_sort(project->headers, compare_headers);
    project->cxx_standard = choose_standard(plan, layout);
    FM_EACH(const char, header, project->headers)
        add_folders_of(project->flags, layout, header);
    g_autofree char *root = fm_layout_name(layout, plan->folder);
    if (!has_folder(project->flags, root))
        g_ptr_array_add(project->flags, g_strconcat("-iquote", root, NULL));
}
