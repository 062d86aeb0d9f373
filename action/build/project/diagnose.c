#include "build/project/diagnose.h"

#include "base/scan.h"

#define LONGEST_CAUSE 400
#define MOST_NEEDS 24

static const char *const kind_names[] = {"header", "library", "module", "tool",
                                         "macro",  "symbol",  "word",   NULL};
FM_DEFINE_RECORD(FmNeed, fm_need, FM_FIELD_OF(FmNeed, kind, ENUM, kind_names),
                 FM_FIELD(FmNeed, name, STRING));

/* What configure checked in vain, at most three lines before it gave up. */
#define LAST_CHECK(check)  \
    "^checking for " check \
    "\\.\\.\\. (?:no|not found|missing)\\b.*\\n(?=(?:.*\\n){0,3}?configure: error)"

static const struct {
    const char *pattern;
    FmNeedKind kind;
} signs[] = {
    {"CMake Error.*\\n\\s*Could (?:NOT find|not find REQUIRED package) ([\\w+.-]+)",
     FM_NEED_MODULE},
    {"CMake Error.*\\n(?:.*\\n){0,6}?.*package configuration file provided by\\s+\"([\\w+.-]+)\"",
     FM_NEED_MODULE},
    {"CMake Error.*\\n\\s*Could not find (\\w+?)_(?:LIB|INCLUDE)", FM_NEED_MODULE},
    {"^([A-Za-z\\d]+)_(?:LIBRAR|INCLUDE)\\w+.*\\n\\s+(?:linked by target|used as include)",
     FM_NEED_MODULE},
    {"ERROR: Dependency [\"']([\\w+.-]+)[\"'] not found", FM_NEED_MODULE},
    {"ERROR: C\\S* (?:shared or static )?library [\"']([\\w+.-]+)[\"'] not found", FM_NEED_LIBRARY},
    {"ERROR: Program '([\\w+.-]+)[^']*' not found", FM_NEED_TOOL},
    {"fatal error: '([\\w+./-]+)' file not found", FM_NEED_HEADER},
    {"(?:No package|Package) '([\\w+.-]+)'(?:, required by '[^']*',)? (?:not )?found",
     FM_NEED_MODULE},
    {"(?:cannot find|unable to find library) -l([\\w+.-]+)", FM_NEED_LIBRARY},
    {"(?:undefined macro: |near unexpected token.*\\n.*`\\s*|: line \\d+: (?=\\w+: command "
     "not))([A-Z]+_[A-Z_\\d]+)",
     FM_NEED_MACRO},
    {"(?:: |Can't exec \")([\\w+.-]+)[\"']?: (?:command not found|not found|No such file or "
     "directory(?= at |\\nmake.*Error 127))",
     FM_NEED_TOOL},
    {"env: .{1,3}?([\\w+.-]+).{1,3}: No such file or directory", FM_NEED_TOOL},
    {"WARNING: '([a-z\\d]+)' is missing on your system", FM_NEED_TOOL},
    {LAST_CHECK("([\\w+./-]+\\.h\\w*)"), FM_NEED_HEADER},
    {LAST_CHECK("\\S+ in -l([\\w+.-]+)"), FM_NEED_LIBRARY},
    {LAST_CHECK("library containing (\\w+)"), FM_NEED_SYMBOL},
    {"(?:undefined reference to `|undefined (?:hidden )?symbol: )(\\w+)", FM_NEED_SYMBOL},
    {LAST_CHECK("([a-z][\\w+-]+)"), FM_NEED_WORD},
};

static const char *const errors[] = {
    "^(\\S[^:\\n]*:\\d+:\\d+: (?:fatal )?error: .*)",
    "^(CMake Error.*(?:\\n\\n? +\\S.*)*)",
    "^(.*(?:ERROR|[Ee]rror): .*)",
    "^(.*(?:undefined reference|\\*\\*\\* ).*)",
    "(\\S.*)\\s*\\z",
};

static void add_needs(GPtrArray *needs, FmNeedKind kind, const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) names = fm_scan_all(pattern, text);
    for (guint i = 0; i < MIN(names->len, MOST_NEEDS); i++)
        g_ptr_array_add(needs, fm_need_copy(&(FmNeed){kind, names->pdata[i]}));
}

GPtrArray *fm_diagnose_needs(const char *log)
{
    GPtrArray *needs = fm_need_list_new();
    for (size_t row = 0; row < G_N_ELEMENTS(signs); row++)
        add_needs(needs, signs[row].kind, signs[row].pattern, log);
    g_autofree char *line =
        fm_scan_first("(?|^configure: error: (.*)|^CMake Error.*\\((?i:message)\\):\\n(.*))", log);
    add_needs(needs, FM_NEED_WORD, "(\\w[\\w+./-]+\\w)", line ?: "");
    return needs;
}

char *fm_diagnose_error(const char *log)
{
    if (fm_scan_has("Could(n't| not) resolve host|Temporary failure in name resolution", log))
        return g_strdup(
            "tried to download something. Builds have no network unless you pass --build-network.");
    for (size_t row = 0; row < G_N_ELEMENTS(errors); row++) {
        g_autofree char *line = fm_scan_first(errors[row], log);
        g_auto(GStrv) words = g_regex_split_simple("\\s+", line ?: "", G_REGEX_RAW, 0);
        g_autofree char *joined = g_strjoinv(" ", words);
        g_autofree char *cause = line ? fm_text_clip(joined, LONGEST_CAUSE) : NULL;
        if (cause)
            return g_strdup_printf(
                "failed: \"%s\". Mend that, or say how to build with --build-command.", cause);
    }
    return g_strdup("failed without a word. Say how to build with --build-command.");
}
