#include "build/project/packages.h"

#include <unistd.h>

#include "base/asset.h"
#include "base/log.h"
#include "base/scan.h"
#include "base/tool.h"

enum {
    COLUMN_PACKAGE,
    COLUMN_FLAGS,
    COLUMN_FIRST_NAME
};

#define ANY_TRIPLET "([a-z0-9_]+-linux-gnu/)?"

/* Where a package keeps each kind of thing. The first pattern that any package fits decides. */
static const struct {
    FmNeedKind kind;
    const char *pattern;
} places[] = {
    {FM_NEED_HEADER, "^/usr/include/" ANY_TRIPLET "NAME$"},
    {FM_NEED_LIBRARY, "^/(usr/)?lib/" ANY_TRIPLET "libNAME\\.so$"},
    {FM_NEED_MODULE, "^/usr/(lib|share)/" ANY_TRIPLET
                     "(pkgconfig/(lib)?NAME\\.pc|cmake/[^/]+/NAME-?Config\\.cmake|libNAME\\.so)$"},
    {FM_NEED_TOOL, "^/(usr/)?bin/NAME$"},
};

static bool name_fits(const char *known, const FmNeed *need)
{
    if (g_str_has_suffix(known, "*"))
        return (need->kind == FM_NEED_SYMBOL || need->kind == FM_NEED_MACRO) &&
               strncmp(known, need->name, strlen(known) - 1) == 0;
    if (need->kind == FM_NEED_SYMBOL)
        return false;
    return g_str_has_suffix(known, "/") ? g_ascii_strncasecmp(known, need->name, strlen(known)) == 0
                                        : g_ascii_strcasecmp(known, need->name) == 0;
}

/* The columns of the row that knows it, or NULL. */
static GStrv find_row(const FmNeed *need)
{
    g_auto(GStrv) rows = fm_text_lines(fm_asset("build/dependencies.txt"));
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) columns = NULL;
        int count = 0;
        if (!g_shell_parse_argv(*row, &count, &columns, NULL))
            continue;
        for (int i = COLUMN_FIRST_NAME; i < count; i++)
            if (name_fits(columns[i], need))
                return g_steal_pointer(&columns);
    }
    return NULL;
}

static bool is_package_name(const char *name)
{
    return fm_scan_has("\\A[a-z0-9][a-z0-9+.-]*[a-z0-9+]\\z", name);
}

static bool is_installed(const char *name)
{
    g_autofree char *status = fm_tool_run(
        (const char *[]){"dpkg-query", "-Wf", "${db:Status-Status}", "--", name, NULL}, NULL);
    return status && g_str_has_prefix(status, "installed");
}

bool fm_packages_lack(const char *name)
{
    if (!is_package_name(name) || is_installed(name))
        return false;
    g_autofree char *entry =
        fm_tool_run((const char *[]){"apt-cache", "-o", "APT::Cmd::Pattern-Only=true", "show", "--",
                                     name, NULL},
                    NULL);
    return entry && *entry;
}

static bool run_as_root(const char *command, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) argv = fm_strings_new();
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    if (getuid() != 0)
        fm_strings_add(argv, "sudo", "-n", NULL);
    fm_strings_add(argv, "env", "DEBIAN_FRONTEND=noninteractive", NULL);
    for (char **word = words; *word; word++)
        fm_strings_add(argv, *word, NULL);
    if (names)
        fm_strings_add_all(argv, names);
    g_ptr_array_add(argv, NULL);
    g_autofree char *said = fm_tool_run((const char *const *)argv->pdata, error);
    return said != NULL;
}

bool fm_packages_install(const GPtrArray *names, GError **error)
{
    static const char install[] = "apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 -o "
                                  "APT::Cmd::Pattern-Only=true "
                                  "install -y --no-install-recommends --no-remove --";
    g_autoptr(GPtrArray) absent = fm_strings_new();
    FM_EACH(const char, name, names)
        if (is_package_name(name) && !is_installed(name))
            fm_strings_add_once(absent, name);
    return absent->len == 0 || run_as_root(install, absent, NULL) ||
           (run_as_root("apt-get -qq update", NULL, error) && run_as_root(install, absent, error));
}

static void fetch_index(void)
{
    static gsize fetched;
    if (!g_once_init_enter(&fetched))
        return;
    g_autoptr(GPtrArray) names = fm_strings_new();
    fm_strings_add(names, "apt-file", NULL);
    g_autofree char *known =
        fm_tool_run((const char *[]){"apt-file", "search", "-Fl", "/usr/bin/make", NULL}, NULL);
    if (!known) {
        fm_log_info("fetching the distribution's index of files, to find a missing package");
        if (fm_packages_install(names, NULL))
            run_as_root("apt-file update", NULL, NULL);
    }
    g_once_init_leave(&fetched, 1);
}

/* Of several, one that is installed means that the need is no missing package's. */
static char *search_index(const FmNeed *need, const char *pattern)
{
    g_autofree char *name = g_regex_escape_string(need->name, -1);
    g_autoptr(GString) filled = g_string_new(pattern);
    g_string_replace(filled, "NAME", name, 0);
    /* A fixed string is searched ten times as fast as a pattern. */
    g_autofree char *lines =
        fm_tool_run((const char *[]){"apt-file", "search", "-i", "--", need->name, NULL}, NULL);
    g_autofree char *wanted = g_strdup_printf(
        "^([a-z0-9+.-]+): %s%s", need->kind == FM_NEED_MODULE ? "(?i)" : "", filled->str + 1);
    g_autoptr(GPtrArray) packages = fm_scan_all(wanted, lines ?: "");
    const char *best = NULL;
    FM_EACH(const char, package, packages) {
        if (is_installed(package))
            return NULL;
        if (!best || strlen(package) < strlen(best))
            best = package;
    }
    return g_strdup(best);
}

char *fm_packages_find(const FmNeed *need, bool may_install)
{
    g_auto(GStrv) row = find_row(need);
    if (row && !is_installed(row[COLUMN_PACKAGE]))
        return g_strdup(row[COLUMN_PACKAGE]);
    /* Several packages may share a folder of headers. */
    if (row && need->kind != FM_NEED_HEADER)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && strlen(need->name) > 1; i++) {
        if (places[i].kind != need->kind)
            continue;
        if (may_install)
            fetch_index();
        return search_index(need, places[i].pattern);
    }
    return NULL;
}

char *fm_packages_named_after(const char *folder)
{
    g_autofree char *base = g_path_get_basename(folder),
                    *name = g_strdelimit(g_ascii_strdown(base, -1), "_", '-');
    g_auto(GStrv) row = find_row(&(FmNeed){FM_NEED_MODULE, name});
    if (row)
        return g_strdup(row[COLUMN_PACKAGE]);
    for (int has_prefix = 1; has_prefix >= 0; has_prefix--) {
        g_autofree char *package = g_strconcat(has_prefix ? "lib" : "", name, "-dev", NULL);
        if (is_package_name(package) && (is_installed(package) || fm_packages_lack(package)))
            return g_steal_pointer(&package);
    }
    return NULL;
}

GPtrArray *fm_packages_headers(const char *name)
{
    g_autofree char *files =
        fm_tool_run((const char *[]){"dpkg-query", "-L", "--", name, NULL}, NULL);
    return fm_scan_all("^/usr/include/"
                       "(?:[a-z0-9_]+-linux-gnu/)?(.+\\.h\\w*)$",
                       files ?: "");
}

void fm_packages_add_libraries(GPtrArray *link_flags, const char *code)
{
    g_autoptr(GPtrArray) headers = fm_scan_all("^\\s*#\\s*include\\s*[<\"]([^>\"\\n]+)", code);
    FM_EACH(char, header, headers) {
        g_auto(GStrv) known =
            strpbrk(header, "./") ? find_row(&(FmNeed){FM_NEED_HEADER, header}) : NULL;
        g_autoptr(GPtrArray) flags = fm_scan_all("(-l[^,]+)", known ? known[COLUMN_FLAGS] : "");
        FM_EACH(const char, flag, flags)
            fm_strings_add_once(link_flags, flag);
    }
}
