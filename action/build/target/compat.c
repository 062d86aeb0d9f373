#include "build/target/compat.h"

#include <glob.h>

#include "base/asset.h"
#include "base/scan.h"

#define ALLOW_IMPLICIT "-Wno-implicit-function-declaration"

static const char unknown_names[] =
    "error: (?:use of undeclared identifier|unknown type name|no (?:member|type|template) "
    "named|implicit declaration of function|"
    "call to undeclared (?:library )?function|implicitly declaring library function) '(\\w+)'";

static const char *const standards[][4] = {
    [FM_LANGUAGE_C] = {"-std=gnu89", "-std=gnu11"},
    [FM_LANGUAGE_CXX] = {"-std=gnu++14", "-std=gnu++98", "-std=gnu++20"},
};

static bool include_header_of(GPtrArray *flags, FmLanguage language, const char *name)
{
    g_auto(GStrv) rows = fm_text_lines(fm_asset("build/standard-names.txt"));
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(*row, NULL, &words, NULL) ||
            (language == FM_LANGUAGE_C && !strchr(words[0], '.')))
            continue;
        for (char **known = words + 1; *known; known++) {
            g_autofree char *flag = g_pattern_match_simple(*known, name)
                                        ? g_strconcat("-include", words[0], NULL)
                                        : NULL;
            if (flag)
                return fm_strings_add_once(flags, flag);
        }
    }
    return false;
}

/* Some packages keep their headers one folder further down, where only pkg-config finds them. */
static bool add_system_folder(GPtrArray *flags, const char *header)
{
    g_autofree char *pattern = g_strconcat("/usr/include/*/", header, NULL);
    glob_t found = {0};
    bool is_sure = strchr(header, '/') && !strstr(header, "..") &&
                   glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1;
    g_autofree char *flag =
        is_sure
            ? g_strdup_printf("-idirafter%.*s", (int)(strlen(found.gl_pathv[0]) - strlen(header)),
                              found.gl_pathv[0])
            : NULL;
    globfree(&found);
    return flag && fm_strings_add_once(flags, flag);
}

/*
 * Old code declares libc's functions itself, as in `char *malloc();`. A macro takes the last letter
 * from the name where no argument follows. Other code has its own function of a name that POSIX
 * took later, such as getline.
 */
static bool avoid_conflict(GPtrArray *flags, const char *complaints)
{
    g_autoptr(GPtrArray) names = fm_scan_all(
        "error: conflicting types for '(\\w\\w+)'\\n.*\\b\\1\\s*\\(\\s*\\)", complaints);
    bool changed = false;
    FM_EACH(const char, name, names) {
        int stem = (int)strlen(name) - 1;
        g_autofree char *flag = g_strdup_printf("-D%s(...)=%.*s##__VA_OPT__(%s)(__VA_ARGS__)", name,
                                                stem, name, name + stem);
        changed |= fm_strings_add_once(flags, flag);
    }
    return changed || (fm_scan_has("error: (conflicting types for|static declaration of) "
                                   "'(getline|getdelim|dprintf|stpcpy|strn(dup|len))'",
                                   complaints) &&
                       fm_strings_add_once(flags, "-D_XOPEN_SOURCE=600"));
}

/* A header that we added for one undeclared function may contradict the code about another. */
static bool take_back_header(GPtrArray *flags, const char *complaints)
{
    g_autofree char *header = fm_scan_first(
        "^/usr/include/(?:[\\w-]+-linux-\\w+/)?([\\w/]+\\.h):.*: note: previous declaration",
        complaints);
    g_autofree char *flag = g_strconcat("-include", header, NULL);
    guint index;
    if (!header || !g_ptr_array_find_with_equal_func(flags, flag, g_str_equal, &index) ||
        !fm_strings_add_once(flags, ALLOW_IMPLICIT))
        return false;
    g_ptr_array_remove_index(flags, index);
    return true;
}

static bool try_next_standard(GPtrArray *flags, FmLanguage language)
{
    const char *const *next = standards[language];
    for (const char *const *standard = next; *standard; standard++) {
        guint index;
        if (g_ptr_array_find_with_equal_func(flags, *standard, g_str_equal, &index)) {
            g_ptr_array_remove_index(flags, index);
            next = standard + 1;
        }
    }
    fm_strings_add(flags, *next, NULL);
    return *next != NULL;
}

bool fm_compat_try_next(GPtrArray *flags, FmLanguage language, const char *complaints)
{
    g_autofree char *header =
        fm_scan_first("fatal error: '([\\w+./-]+)' file not found", complaints);
    if (header)
        return add_system_folder(flags, header);
    g_autoptr(GPtrArray) names = fm_scan_all(unknown_names, complaints);
    bool changed = avoid_conflict(flags, complaints);
    FM_EACH(const char, name, names)
        changed |= include_header_of(flags, language, name);
    changed = changed || take_back_header(flags, complaints);
    /* We leave it out, for the assertions, but some code insists. */
    if (!changed && fm_scan_has("error: .*\\bNDEBUG\\b", complaints))
        changed = fm_strings_add_once(flags, "-DNDEBUG");
    /* Code that reads the inside of a FILE tests for macros which glibc showed until 2.28. */
    if (!changed && fm_scan_has("\\s#\\s*error\\b|'_IO_IN_BACKUP'", complaints) &&
        fm_strings_add_once(flags, "-D_IO_ftrylockfile"))
        changed = fm_strings_add_once(flags, "-D_IO_IN_BACKUP=0x100");
    if (!changed && strstr(complaints, "implicit-function-declaration"))
        changed = fm_strings_add_once(flags, ALLOW_IMPLICIT);
    return changed ||
           (fm_scan_has(":\\d+:\\d+: error: ", complaints) && try_next_standard(flags, language));
}

bool fm_compat_include_first(GPtrArray *flags, const char *complaints)
{
    g_autofree char *header =
                        fm_scan_first("error: .*\\binclude <?([\\w-]+\\.h)>? first", complaints),
                    *flag = header ? g_strconcat("-include", header, NULL) : NULL;
    return flag && fm_strings_add_once(flags, flag);
}
