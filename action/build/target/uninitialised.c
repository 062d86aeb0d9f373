/* Whether MemorySanitizer sees every write that a target makes. */
#include "base/limits.h"
#include "base/scan.h"
#include "build/internal.h"

/* Functions of libc that fill their caller's memory, and that some release of clang does not know.
 */
#define UNSEEN_WRITERS                                                                      \
    "^(syscall|getentropy|arc4random_buf|explicit_bzero|strlc(?:py|at)|statx|n?ftw(?:64)?|" \
    "fts_\\w+|f(?:read|gets)_unlocked|fgetws|getpw\\w+_r|dlopen|(?:make|swap)context|"      \
    "__\\w+_chk|__isoc23_\\w*wscanf) U"

static char *find_unseen_writer(FmBuild *build, const GPtrArray *units, FmDeadline deadline)
{
    g_autoptr(GPtrArray) compiled =
        fm_objects_get_all(build->objects, units, FM_PROFILE_SANITIZED, deadline);
    g_autoptr(FmCommand) command = fm_command_new(fm_objects_sandbox(build->objects), "llvm-nm",
                                                  "--extern-only", "--format=posix", NULL);
    command->output_limit = 128 * FM_MIB;
    guint words = command->argv->len;
    FM_EACH(const FmCompiled, result, compiled)
        if (result->object)
            fm_command_add(command, result->object, NULL);
    if (command->argv->len == words)
        return NULL;
    g_autoptr(FmOutcome) outcome = fm_objects_run_tool(command, deadline, NULL);
    if (!outcome)
        return g_strdup("its symbols could not be read");
    g_autoptr(GPtrArray) names = fm_scan_all(UNSEEN_WRITERS, outcome->out->str);
    FM_EACH(const char, name, names) {
        g_autofree char *definition = g_strdup_printf("(?m)^%s [TW]", name);
        if (!fm_scan_has(definition, outcome->out->str))
            return g_strdup_printf("it calls %s, whose work MemorySanitizer cannot follow", name);
    }
    return NULL;
}

char *fm_build_memory_problem(FmBuild *build, const FmHarness *harness, FmDeadline deadline)
{
    g_autoptr(GPtrArray) own = harness ? fm_build_harness_units(build, harness, NULL) : NULL;
    const GPtrArray *units = own ?: build->plan->library;
    if (fm_build_link_language(build, units) == FM_LANGUAGE_CXX)
        return g_strdup("the C++ library is not built with MemorySanitizer");
    g_autoptr(GPtrArray) flags = fm_strings_new();
    fm_strings_add_all(flags, build->plan->link_flags);
    if (own)
        fm_build_add_wraps(build, harness, own, flags);
    FM_EACH(const char, flag, flags)
        if (fm_scan_has("^-l(?!(m|c|dl|rt|pthread)$)|^[^-].*\\.(a|o|so[.\\d]*)$", flag))
            return g_strdup_printf("it links %s, which is not built with MemorySanitizer", flag);
    /* What runs a program is ours, and takes care itself. */
    g_autoptr(GPtrArray) theirs = g_ptr_array_new();
    for (guint i = own && harness->origin == FM_ORIGIN_PROGRAM; i < units->len; i++)
        g_ptr_array_add(theirs, units->pdata[i]);
    return find_unseen_writer(build, theirs, deadline);
}
