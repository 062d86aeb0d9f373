#include "record/paths.h"

#include <fnmatch.h>
#include <string.h>

#include "base/scan.h"

typedef struct {
    FmRole role;
    const char *folders; /* globs, in lower case */
    const char *stems;
} Custom;

static const Custom customs[] = {
    {FM_ROLE_HARNESS,
     "fuzz fuzzing fuzzer fuzzers fuzz[-_]* *[-_]fuzz ossfuzz harness harnesses .clusterfuzzlite "
     "afl",
     "fuzz fuzzer fuzz_* *_fuzz *[-_]fuzzer"},
    {FM_ROLE_TEST,
     "test tests testing testsuite testsuites test[-_]* tests[-_]* *[-_]test *[-_]tests unittest "
     "unittests gtest gmock googletest googlemock catch2 doctest regress regression bench benches "
     "benchmark benchmarks perf",
     "test test[-_0-9]* tests *[-_]test *[-_]tests *unittest* bench benchmark *[-_]bench "
     "catch catch_amalgamated doctest acutest greatest munit minunit utest"},
    {FM_ROLE_EXAMPLE, "example examples sample samples demo demos doc docs tutorial tutorials",
     "example example[-_0-9]* *[-_]example demo *[-_]demo"},
    {FM_ROLE_VENDORED,
     "third[-_]party thirdparty 3rdparty 3rd[-_]party vendor vendored external externals extern "
     "deps _deps subprojects gnulib",
     ""},
};

static bool matches_any(const char *globs, const char *word)
{
    g_auto(GStrv) list = g_strsplit(globs, " ", -1);
    for (char **glob = list; *glob; glob++)
        if (fnmatch(*glob, word, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    return dot && fm_record_parse_enum(extensions, dot + 1) >= 0;
}

bool fm_path_is_source(const char *path)
{
    return has_extension(path, (const char *const[]){"c", "cc", "cpp", "cxx", "c++", NULL});
}

bool fm_path_is_header(const char *path)
{
    return has_extension(path, (const char *const[]){"h", "hh", "hpp", "hxx", "h++", NULL});
}

bool fm_path_is_assembly(const char *path)
{
    return has_extension(path, (const char *const[]){"s", "sx", NULL});
}

FmLanguage fm_path_language(const char *path)
{
    return g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h") || fm_path_is_assembly(path)
               ? FM_LANGUAGE_C
               : FM_LANGUAGE_CXX;
}

bool fm_path_is_inert(const char *path)
{
    static const char *const extensions[] = {"md",  "rst", "adoc", "html", "png",
                                             "jpg", "svg", "pdf",  "dict", NULL};
    return has_extension(path, extensions) ||
           fm_scan_has("^\\.github/|^\\.fuzzmend\\.yml$|(^|/)(seeds|corpus)/", path);
}

static bool lies_in(const Custom *custom, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; part[0] && part[1]; part++)
        if (matches_any(custom->folders, *part))
            return true;
    return false;
}

FmRole fm_path_folder_role(const char *path)
{
    for (size_t row = 0; row < G_N_ELEMENTS(customs); row++)
        if (lies_in(&customs[row], path))
            return customs[row].role;
    return FM_ROLE_LIBRARY;
}

bool fm_path_is_vendored(const char *path)
{
    for (size_t row = 0; row < G_N_ELEMENTS(customs); row++)
        if (customs[row].role == FM_ROLE_VENDORED && lies_in(&customs[row], path))
            return true;
    return false;
}

bool fm_path_is_retired(const char *path)
{
    return fm_scan_has("(?i)(^|/)(deprecated|obsolete|attic)/", path);
}

FmRole fm_path_role(const char *path)
{
    FmRole role = fm_path_folder_role(path);
    g_autofree char *stem = fm_path_stem(path);
    for (size_t row = 0; fm_path_role_is_linked(role) && row < G_N_ELEMENTS(customs); row++)
        if (matches_any(customs[row].stems, stem))
            return customs[row].role;
    return role;
}

FmRole fm_path_program_role(const char *path)
{
    g_autofree char *stem = fm_path_stem(path);
    if (matches_any("test* *test *tests", stem))
        return FM_ROLE_TEST;
    /* What writes the build's own tables never sees a stranger's input. */
    return matches_any("gen[-_]* generate[-_]*", stem) ? FM_ROLE_EXAMPLE : FM_ROLE_PROGRAM;
}

bool fm_path_role_is_linked(FmRole role)
{
    return role == FM_ROLE_LIBRARY || role == FM_ROLE_VENDORED;
}

char *fm_path_stem(const char *path)
{
    char *stem = g_path_get_basename(path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}
