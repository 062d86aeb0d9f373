#include "build/lacks.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/instructions.h"
#include "build/project/packages.h"

#define MOST_LOOKED_UP 6

/* A checkout leaves submodules empty unless it is told otherwise. */
static GPtrArray *list_empty_submodules(const FmBuild *build)
{
    g_autofree char *text =
        fm_file_read_text_beneath(build->options.source, ".gitmodules", FM_MIB, NULL);
    GPtrArray *paths = fm_scan_all("^[ \\t]*path[ \\t]*=[ \\t]*(.*\\S)", text ?: "");
    for (guint i = paths->len; i-- > 0;) {
        bool has_files = !fm_path_is_confined(paths->pdata[i]);
        FM_EACH(const FmEntry, entry, build->plan->entries)
            has_files |= entry->digest && fm_path_below(paths->pdata[i], entry->path);
        if (has_files)
            g_ptr_array_remove_index(paths, i);
    }
    return paths;
}

/* Sources name such a header by its path in the submodule, which is most often one of these. */
static bool fill_submodule(const char *root, const char *folder, const GPtrArray *headers,
                           GError **error)
{
    static const char *const places[] = {"", "include", "src"};
    FM_EACH(const char, header, headers) {
        g_autofree char *text = g_strdup_printf("#include_next <%s>\n", header),
                        *name = g_path_get_basename(header);
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(places); i++) {
            g_autofree char *path =
                g_build_filename(folder, places[i / 2], i % 2 ? name : header, NULL);
            if (!fm_file_write_beneath(root, path, text, -1, error))
                return false;
        }
    }
    g_autofree char *lists = g_build_filename(folder, "CMakeLists.txt", NULL);
    return headers->len == 0 || fm_file_write_beneath(root, lists, "", 0, error);
}

bool fm_lacks_fill_submodules(const FmBuild *build, GError **error)
{
    g_autoptr(GPtrArray) folders = list_empty_submodules(build);
    FM_EACH(const char, folder, folders) {
        g_autofree char *package = fm_packages_named_after(folder);
        g_autoptr(GPtrArray) headers = package ? fm_packages_headers(package) : NULL;
        if (headers && !fill_submodule(build->layout->source.host, folder, headers, error))
            return false;
    }
    return true;
}

/* The distribution's copy of the project itself must not stand in for a header that it failed to
 * make. */
static bool is_own(const FmBuild *build, const FmNeed *need)
{
    g_autofree char *name = g_path_get_basename(need->name),
                    *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(^|/)%s(\\.\\w+)?$", escaped);
    FM_EACH(const FmEntry, entry, build->plan->entries)
        if ((need->kind == FM_NEED_HEADER || need->kind == FM_NEED_TOOL) &&
            strstr(entry->path, name) && fm_scan_has(pattern, entry->path))
            return true;
    return false;
}

static const char *find_packages(const FmBuild *build, const GPtrArray *needs, GPtrArray *packages)
{
    const char *first = NULL;
    int looked_up = 0;
    FM_EACH(const FmNeed, need, needs) {
        bool is_slow = need->kind < FM_NEED_MACRO;
        g_autofree char *package = is_own(build, need) || (is_slow && looked_up++ >= MOST_LOOKED_UP)
                                       ? NULL
                                       : fm_packages_find(need, build->options.may_install);
        if (package && fm_strings_add_once(packages, package) && !first)
            first = need->name;
    }
    return first;
}

static void add_packages_of_instructions(const FmBuild *build, GPtrArray *packages)
{
    g_autoptr(GPtrArray) named = fm_strings_new();
    g_ptr_array_unref(fm_instructions_read(build->options.source, build->plan->entries, named));
    fm_strings_add_all(named, build->plan->packages);
    FM_EACH(const char, name, named)
        if ((g_str_has_suffix(name, "-dev") || fm_strings_contain(build->plan->packages, name)) &&
            !fm_scan_has("^lib(clang|c\\+\\+|stdc|gcc|c6|llvm)|cross", name) &&
            fm_packages_lack(name))
            fm_strings_add_once(packages, name);
}

char *fm_lacks_explain(const FmBuild *build, const char *log, GPtrArray *packages)
{
    g_autoptr(GPtrArray) needs = fm_diagnose_needs(log);
    g_autoptr(GPtrArray) own = fm_strings_new();
    const char *missing = find_packages(build, needs, own);
    const FmNeed *surest = needs->len > 0 ? needs->pdata[0] : NULL;
    if (!missing && surest && surest->kind < FM_NEED_MACRO && !is_own(build, surest))
        missing = surest->name;
    g_autofree char *error =
        missing ? g_strdup_printf("could not find %s.", missing) : fm_diagnose_error(log);
    GString *cause = g_string_new(error);
    g_autoptr(GPtrArray) folders = list_empty_submodules(build);
    FM_EACH(const char, folder, folders) {
        g_autofree char *name = g_path_get_basename(folder), *package = NULL;
        if (strstr(log, name) || missing)
            package = fm_packages_named_after(folder)
                          ?: fm_packages_find(&(FmNeed){FM_NEED_MODULE, name},
                                              build->options.may_install);
        if (package && fm_packages_lack(package))
            fm_strings_add_once(own, package);
    }
    if (own->len == 0 && surest)
        add_packages_of_instructions(build, own);
    g_autofree char *names = fm_strings_join(own, " ");
    if (own->len > 0)
        g_string_append_printf(
            cause, " Run \"sudo apt-get install %s\", or pass --install-packages.", names);
    else if (missing)
        g_string_append(cause, " Install it, or name its package in the action's \"packages\".");
    if (folders->len > 0)
        g_string_append_printf(
            cause,
            " The submodule %s is empty: run \"git submodule update --init --recursive\", or give "
            "the checkout step \"submodules: recursive\".",
            (char *)folders->pdata[0]);
    fm_strings_add_all(packages, own);
    return g_string_free(cause, false);
}
