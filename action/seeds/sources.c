#include "seeds/sources.h"

#include <string.h>

#include "base/file.h"
#include "record/paths.h"
#include "seeds/format.h"

/* Lists of words, each between blanks. */
static const char corpus_words[] = " seed seeds corpus corpora ";
static const char input_words[] = " in input inputs case cases testcase testcases regressions ";
static const char fuzz_words[] = " fuzz fuzzer fuzzers fuzzing ossfuzz afl ";
static const char fixture_words[] =
    " t test tests testdata testfiles testcases check checks spec fixture fixtures ";
static const char data_words[] = " data files inputs ";
static const char manual_words[] = " doc docs documentation website www html man assets logo ";
static const char tool_endings[] =
    " a ac am bat bazel bzl cmake cmd cs d dict dll dsp dsw exe filters gcda gcno go gold in inc "
    "inl ipp java"
    " la lo log m4 make mk ninja o obj options pc pl plo po ps1 py pyc rb rc rs s sh sln so supp"
    " trs vcproj vcxproj ";
static const char tool_names[] =
    " authors build changelog cmakelists configure copying dockerfile gnumakefile install licence"
    " license makefile meson news readme sconscript todo ";

static bool is_listed(const char *list, const char *word, gsize length)
{
    for (const char *at = list; length > 0 && at[1]; at = strchr(at + 1, ' '))
        if (g_ascii_strncasecmp(at + 1, word, length) == 0 && at[length + 1] == ' ')
            return true;
    return false;
}

/* Whether a run of letters in the first `length` bytes of `path` is in the list. */
static bool has_word(const char *path, gsize length, const char *list)
{
    for (gsize start = 0, end = 0; start < length; start = ++end) {
        while (end < length && g_ascii_isalpha(path[end]))
            end++;
        if (is_listed(list, path + start, end - start))
            return true;
    }
    return false;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *ending_of(const char *path)
{
    const char *dot = strrchr(name_of(path), '.');
    return dot ? dot + 1 : "";
}

static bool has_ending(const char *path, const char *list)
{
    const char *ending = ending_of(path);
    return is_listed(list, ending, strlen(ending));
}

FmSourcesKind fm_sources_kind(const char *path)
{
    const char *name = name_of(path);
    gsize folder = name - path;
    if (path[0] == '.' || strstr(path, "/.") || strstr(path, "CMakeFiles/"))
        return FM_SOURCES_OTHER;
    bool in_tests = has_word(path, folder, fixture_words) ||
                    (!fm_path_role_is_linked(fm_path_folder_role(path)) &&
                     !has_word(path, folder, manual_words));
    if (fm_path_is_source(path) || fm_path_is_header(path)) {
        /* To a tool for source code, that is data. */
        if (in_tests && has_word(path, folder, " input inputs "))
            return FM_SOURCES_SAMPLE;
        if (in_tests || !fm_path_role_is_linked(fm_path_role(path)) ||
            fm_path_program_role(path) == FM_ROLE_TEST)
            return FM_SOURCES_TEST_SOURCE;
        return fm_path_is_header(path) ? FM_SOURCES_HEADER : FM_SOURCES_OTHER;
    }
    if (has_ending(path, tool_endings) || is_listed(tool_names, name, strcspn(name, ".")))
        return FM_SOURCES_OTHER;
    if (has_ending(path, " zip ") && has_word(path, strlen(path), corpus_words))
        return FM_SOURCES_CORPUS_ZIP;
    if (has_word(path, folder, corpus_words) ||
        (has_word(path, folder, fuzz_words) && has_word(path, folder, input_words)))
        return FM_SOURCES_CORPUS;
    bool is_data = has_word(path, folder, data_words) || fm_format_of_ending(ending_of(path));
    return in_tests || (is_data && !has_word(path, folder, manual_words)) ? FM_SOURCES_SAMPLE
                                                                          : FM_SOURCES_OTHER;
}
