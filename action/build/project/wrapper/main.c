/*
 * Stands in for the compiler and the archiver under a project's own build. It records each call,
 * and makes it as cheap and as forgiving as it can, since these objects are never fuzzed.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/invocation.h"
#include "build/target/compat.h"
#include "record/paths.h"

static const char *const real_tools[] = {
    [FM_TOOL_CC] = "clang", [FM_TOOL_CXX] = "clang++", [FM_TOOL_AR] = "ar"};

static const char costly_flags[] =
    "^-(O\\w*|g(gdb)?\\d?|pg|-coverage|flto.*|fuse-linker-plugin|fsanitize(?!=fuzzer$).*|"
    "fprofile-.*|ftest-coverage|fcoverage-mapping|stdlib=.*|DNDEBUG|static|Wl,--fatal-warnings)$";
static const char warning_flags[] = "^-(W(?![lpa],).*|pedantic.*)$";
static const char refused_flags[] =
    "error: (?:unknown argument:?|unsupported option|unknown warning option) '([^']+)'";

static void add_argument(GPtrArray *arguments, const char *word)
{
    g_autoptr(GBytes) list = word[0] == '@' ? fm_file_read(word + 1, 16 * FM_MIB, NULL) : NULL;
    g_auto(GStrv) words = NULL;
    if (list && g_shell_parse_argv(g_bytes_get_data(list, NULL), NULL, &words, NULL)) {
        for (char **listed = words; *listed; listed++)
            g_ptr_array_add(arguments, g_strdup(*listed));
    } else if (fm_scan_has("^-fsanitize=(.*,)?fuzzer(,|$)|(^-l|/lib)FuzzingEngine(\\.a)?$", word)) {
        g_ptr_array_add(arguments, g_strdup("-fsanitize=fuzzer"));
    } else {
        g_ptr_array_add(arguments, g_strdup(word));
    }
}

static FmCall *read_call(char **argv)
{
    FmCall *call = fm_call_new();
    call->tool = g_str_has_suffix(argv[0], "ar")   ? FM_TOOL_AR
                 : g_str_has_suffix(argv[0], "++") ? FM_TOOL_CXX
                                                   : FM_TOOL_CC;
    call->directory = g_get_current_dir();
    for (char **word = argv + 1; *word; word++)
        add_argument(call->arguments, *word);
    return call;
}

static void drop_matching(GPtrArray *words, const char *pattern)
{
    for (guint i = words->len; i-- > 0;)
        if (fm_scan_has(pattern, words->pdata[i]))
            g_ptr_array_remove_index(words, i);
}

/* A probe keeps its warnings, because its answer may rest on -Werror. */
static void relax(FmCall *call, const FmInvocation *invocation, bool probing)
{
    GPtrArray *words = call->arguments;
    drop_matching(words, costly_flags);
    if (invocation->units->len == 0)
        return;
    const FmUnit *first = invocation->units->pdata[0];
    if (call->tool == FM_TOOL_CXX ||
        (invocation->units->len == 1 && first->language == FM_LANGUAGE_CXX))
        g_ptr_array_insert(words, 0, g_strdup(FM_DEFAULT_CXX_STANDARD));
    if (probing)
        return;
    drop_matching(words, warning_flags);
    g_ptr_array_add(words, g_strdup("-Wno-everything"));
    g_ptr_array_insert(words, 0, g_strdup("-fcommon"));
}

/*
 * Tests often cost more to compile than the library. Each gets an empty object from 1970: its link
 * is still attempted and recorded, and a later build compiles it in earnest.
 */
static bool defer(const FmInvocation *invocation)
{
    const char *root = fm_environment(FM_DEFER_VARIABLE);
    if (!root || invocation->makes != FM_MAKES_OBJECTS || invocation->units->len != 1 ||
        !invocation->output)
        return false;
    const FmUnit *unit = invocation->units->pdata[0];
    const char *path = fm_path_below(root, unit->file);
    FmRole role = path ? fm_path_folder_role(path) : FM_ROLE_LIBRARY;
    return (role == FM_ROLE_TEST || role == FM_ROLE_EXAMPLE) &&
           fm_file_write(invocation->output, "", 0, NULL) &&
           utimensat(AT_FDCWD, invocation->output, (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0;
}

/* The first folder of PATH that holds the real tool and not this program. */
static char *find_real_tool(FmTool tool)
{
    g_auto(GStrv) folders = g_strsplit(fm_environment("PATH") ?: "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *file = g_build_filename(*folder, real_tools[tool], NULL);
        g_autofree char *target = g_file_read_link(file, NULL);
        if (access(file, X_OK) == 0 && !(target && g_str_has_suffix(target, "/fuzzmend-wrapper")))
            return g_steal_pointer(&file);
    }
    return g_build_filename("/usr/bin", real_tools[tool], NULL);
}

static bool drop_refused(GPtrArray *words, const char *complaints)
{
    g_autoptr(GPtrArray) refused = fm_scan_all(refused_flags, complaints);
    guint before = words->len;
    for (guint i = words->len; i-- > 0;)
        if (fm_strings_contain(refused, words->pdata[i]))
            g_ptr_array_remove_index(words, i);
    return words->len < before;
}

/*
 * Runs the real tool. Outside a probe it tries again without the flags that only GCC knows, and for
 * a `unit` with `remedies` for old code.
 */
static bool run(FmCall *call, bool probing, const FmUnit *unit, GPtrArray *remedies)
{
    g_autofree char *program = find_real_tool(call->tool);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, program);
    g_ptr_array_extend(argv, call->arguments, NULL, NULL);
    g_ptr_array_extend(argv, remedies, NULL, NULL);
    g_ptr_array_add(argv, NULL);
    g_autofree char *complaints = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)argv->pdata, NULL,
                      G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                      NULL, &complaints, &status, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return false;
    }
    if (status != 0 && !probing && drop_refused(call->arguments, complaints))
        return run(call, probing, unit, remedies);
    bool is_first = remedies->len == 0;
    if (status != 0 && !probing && unit &&
        fm_compat_try_next(remedies, unit->language, complaints) &&
        run(call, probing, unit, remedies))
        return true;
    if (is_first)
        fputs(complaints, stderr);
    return status == 0;
}

/* One write, so that the lines of parallel calls do not mix. */
static bool record(const FmCall *call, const char *trace)
{
    g_autoptr(cJSON) json = fm_record_to_json(&fm_call_type, call);
    g_autofree char *text = fm_json_print(json, false);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    int descriptor = open(trace, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (descriptor >= 0 && write(descriptor, line, strlen(line)) == (ssize_t)strlen(line) &&
        close(descriptor) == 0)
        return true;
    perror(trace);
    return false;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(FmCall) call = read_call(argv);
    g_autoptr(FmInvocation) invocation = fm_invocation_read(call);
    const char *trace = fm_environment(FM_TRACE_VARIABLE);
    bool probing = invocation->is_probe || !trace;
    if (call->tool != FM_TOOL_AR)
        relax(call, invocation, probing);
    g_autoptr(GPtrArray) remedies = fm_strings_new();
    const FmUnit *unit = invocation->units->len > 0 ? invocation->units->pdata[0] : NULL;
    call->end = defer(invocation)                    ? FM_CALL_DEFERRED
                : run(call, probing, unit, remedies) ? FM_CALL_DONE
                                                     : FM_CALL_FAILED;
    if (trace && invocation->makes != FM_MAKES_NOTHING && !record(call, trace))
        return 1;
    return call->end == FM_CALL_FAILED;
}
