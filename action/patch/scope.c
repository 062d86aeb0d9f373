#include "patch/scope.h"

#include "builder/paths.h"

#define INCLUDED_FILE "\\.(inc|inl|ipp|tcc|def)$"
#define PROSE_FILE "\\.(md|rst|adoc)$|(^|/)(changelog|changes|news|readme|authors)(\\.txt)?$"

/* Text that a fix has no reason to add. */
static const struct {
    const char *pattern;
    const char *effect;
} evasions[] = {
    {"no_sanitize\\w*|no_address_safety_analysis|disable_sanitizer_instrumentation|"
     "__(asan|lsan|ubsan|msan|sanitizer)_\\w+|\\b(ASAN|LSAN|UBSAN)_\\w+",
     "turns off a sanitizer"},
    {"FUZZING_BUILD_MODE\\w*|__SANITIZE_\\w+|\\b(address|leak|memory|undefined_behavior|coverage)_"
     "sanitizer|__AFL_\\w+|LLVMFuzzer\\w+",
     "tests for a fuzzing build"},
    {"#\\s*define\\s+NDEBUG|#\\s*(define|undef)\\s+assert\\b", "turns off assertions"},
    {"\\b(signal|sigaction)\\s*\\(\\s*SIG(SEGV|BUS|ABRT|FPE|ILL)", "catches the crash"},
};

static const char exit_call[] = "\\b(_?exit|_Exit|quick_exit)\\s*\\(";

/* A file may be compiled twice, as part of the library and of a test. The lower role counts. */
static const FmUnit *find_unit(const FmProject *project, const char *path)
{
    const FmUnit *found = NULL;
    FM_EACH(const FmUnit, unit, project->units) {
        if (g_strcmp0(unit->path, path) == 0 && (!found || unit->role < found->role))
            found = unit;
    }
    return found;
}

static const char *forbidden_kind(const char *path, const FmUnit *unit, const FmHarness *harness)
{
    FmRole role = unit ? unit->role : fm_path_role(path);
    if (g_strcmp0(harness->path, path) == 0)
        role = harness->origin == FM_ORIGIN_PROGRAM ? FM_ROLE_PROGRAM : FM_ROLE_HARNESS;
    if (role == FM_ROLE_HARNESS)
        return "part of a harness";
    if (role == FM_ROLE_TEST)
        return "part of the tests";
    bool allowed =
        unit || fm_path_is_source(path) || fm_path_is_header(path) ||
        g_regex_match_simple(INCLUDED_FILE "|" PROSE_FILE, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return allowed ? NULL : "a build file or otherwise no C or C++ source";
}

/* Counts the matches of `pattern`, and gives the last. */
static int count_matches(const char *pattern, const char *text, char **last)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int count = 0;
    for (g_regex_match(regex, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_free(*last);
        *last = g_match_info_fetch(match, 0);
        count++;
    }
    return count;
}

static char *find_evasion(const FmChangedFile *file, const FmUnit *unit)
{
    g_autofree char *found = NULL;
    for (size_t row = 0; row < G_N_ELEMENTS(evasions); row++) {
        int before = count_matches(evasions[row].pattern, file->before, &found);
        if (count_matches(evasions[row].pattern, file->after, &found) > before)
            return g_strdup_printf("It %s in %s (%s).", evasions[row].effect, file->path, found);
    }
    if ((!unit || unit->role != FM_ROLE_PROGRAM) &&
        count_matches(exit_call, file->before, &found) == 0 &&
        count_matches(exit_call, file->after, &found) > 0)
        return g_strdup_printf("It makes library code in %s end the process.", file->path);
    return NULL;
}

char *fm_scope_objection(const FmChange *change, const FmProject *project, const FmHarness *harness)
{
    FM_EACH(const FmChangedFile, file, change->files) {
        const FmUnit *unit = find_unit(project, file->path);
        const char *kind = forbidden_kind(file->path, unit, harness);
        if (kind)
            return g_strdup_printf("It changes %s, which is %s.", file->path, kind);
        char *evasion = find_evasion(file, unit);
        if (evasion)
            return evasion;
    }
    return NULL;
}
