#include "builder/diagnose.h"

#include <string.h>

#include "base/asset.h"
#include "builder/scan.h"

#define LONGEST_CAUSE 400

enum {
    COLUMN_PACKAGE,
    COLUMN_FLAGS,
    COLUMN_FIRST_NAME
};

/* The surer signs come first: logs also mention what is optional. */
static const struct {
    const char *pattern;
    bool is_library;
} signs[] = {
    {"CMake Error.*\\n\\s*Could NOT find ([\\w+.-]+)", true},
    {"CMake Error.*\\n(?:.*\\n){0,6}?.*package configuration file provided by\\s+\"([\\w+.-]+)\"",
     true},
    {"CMake Error.*\\n\\s*Could not find (\\w+?)_(?:LIB|INCLUDE)", true},
    {"ERROR: (?:Dependency|C\\S* (?:shared or static )?library) [\"']([\\w+.-]+)[\"'] not found",
     true},
    {"ERROR: Program '([\\w+.-]+)[^']*' not found", false},
    {"fatal error: '([\\w+./-]+)' file not found", true},
    {"(?:No package|Package) '([\\w+.-]+)'(?:, required by '[^']*',)? (?:not )?found", true},
    {"(?:cannot find|unable to find library) -l([\\w+.-]+)", true},
    {"(?:undefined macro: |near unexpected "
     "token.*\\n.*`\\s*)(AX_|AM_GNU_GETTEXT|AM_ICONV|GTK_DOC_CHECK)",
     false},
    {"(?:: |Can't exec \")([\\w+.-]+)\"?: (?:command not found|not found|No such file or "
     "directory(?= at |\\nmake.*Error 127))",
     false},
};

static const char *const errors[] = {
    "^(\\S[^:\\n]*:\\d+:\\d+: (?:fatal )?error: .*)",
    "^(CMake Error.*(?:\\n\\n? +\\S.*)*)",
    "^(.*(?:ERROR|[Ee]rror): .*)",
    "^(.*(?:undefined reference|\\*\\*\\* ).*)",
    "(\\S.*)\\s*\\z",
};

static bool name_fits(const char *known, const char *name)
{
    return g_str_has_suffix(known, "/") ? g_ascii_strncasecmp(known, name, strlen(known)) == 0
                                        : g_ascii_strcasecmp(known, name) == 0;
}

/* The columns of the row that knows `name`, or NULL. */
static GStrv find_dependency(const char *name)
{
    g_auto(GStrv) rows = fm_text_lines(fm_asset("builder/dependencies.txt"));
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) columns = NULL;
        int count = 0;
        if (!g_shell_parse_argv(*row, &count, &columns, NULL))
            continue;
        for (int i = COLUMN_FIRST_NAME; i < count; i++)
            if (name_fits(columns[i], name))
                return g_steal_pointer(&columns);
    }
    return NULL;
}

static char *guess_package(const char *name, bool is_library)
{
    g_autofree char *lower = g_ascii_strdown(name, is_library ? (gssize)strcspn(name, "/.") : -1);
    g_strdelimit(lower, "_", '-');
    return is_library
               ? g_strconcat(g_str_has_prefix(lower, "lib") ? "" : "lib", lower, "-dev", NULL)
               : g_steal_pointer(&lower);
}

static char *describe_missing(const char *name, bool is_library)
{
    g_auto(GStrv) known = find_dependency(name);
    g_autofree char *package =
        known ? g_strdup(known[COLUMN_PACKAGE]) : guess_package(name, is_library);
    return g_strdup_printf("could not find %s. Install %s%s%s, or give the action the line "
                           "\"packages: %s\".",
                           name, known ? "" : "its package (perhaps ", package, known ? "" : ")",
                           package);
}

/* A handwritten configure check has its own words, among which may be a name that we know. */
static char *describe_configure_error(const char *log)
{
    g_autofree char *line = fm_scan_first("^configure: error: (.*)", log);
    g_autoptr(GPtrArray) words = fm_scan_all("(\\w[\\w+./-]+\\w)", line ?: "");
    FM_EACH(const char, word, words) {
        g_auto(GStrv) known = find_dependency(word);
        if (known)
            return describe_missing(word, true);
    }
    return NULL;
}

char *fm_diagnose_log(const char *log)
{
    for (size_t row = 0; row < G_N_ELEMENTS(signs); row++) {
        g_autofree char *name = fm_scan_first(signs[row].pattern, log);
        if (name)
            return describe_missing(name, signs[row].is_library);
    }
    char *described = describe_configure_error(log);
    if (described)
        return described;
    if (fm_scan_has("Could(n't| not) resolve host|Temporary failure in name resolution", log))
        return g_strdup("tried to download something. Builds have no network unless you pass "
                        "--build-network.");
    for (size_t row = 0; row < G_N_ELEMENTS(errors); row++) {
        g_autofree char *line = fm_scan_first(errors[row], log);
        g_autoptr(GPtrArray) words = fm_scan_all("(\\S+)", line ?: "");
        g_autofree char *joined = fm_strings_join(words, " ");
        g_autofree char *cause = line ? fm_text_clip(joined, LONGEST_CAUSE) : NULL;
        if (cause)
            return g_strdup_printf("failed: \"%s\". Mend that, or say how to build with "
                                   "--build-command.",
                                   cause);
    }
    return g_strdup("failed without a word. Say how to build with --build-command.");
}

void fm_diagnose_add_libraries(GPtrArray *link_flags, const char *code)
{
    g_autoptr(GPtrArray) headers = fm_scan_all("^\\s*#\\s*include\\s*[<\"]([^>\"\\n]+)", code);
    FM_EACH(const char, header, headers) {
        g_auto(GStrv) known = strpbrk(header, "./") ? find_dependency(header) : NULL;
        g_autoptr(GPtrArray) flags = fm_scan_all("(-l[^,]+)", known ? known[COLUMN_FLAGS] : "");
        FM_EACH(const char, flag, flags)
            fm_strings_add_once(link_flags, flag);
    }
}
