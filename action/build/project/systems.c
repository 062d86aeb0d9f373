#include "build/project/systems.h"

#include <string.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/copy.h"
#include "build/project/instructions.h"
#include "build/project/invocation.h"
#include "record/paths.h"

#define DEEPEST_ROOT 3
#define MOST_ROOTS 3
#define MOST_MAKEFILES 3
#define MARKERS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* In the order in which they are tried. */
static const FmSystem systems[] = {
    {"cmake", "build/cmake.sh", MARKERS("CMakeLists.txt")},
    {"meson", "build/meson.sh", MARKERS("meson.build")},
    {"configure", "build/configure.sh",
     MARKERS("configure", "configure.sh", "configure.ac", "configure.in")},
    {"make", "build/make.sh", MARKERS("GNUmakefile", "Makefile", "makefile")},
    {"scons", "build/scons.sh", MARKERS("SConstruct", "sconstruct")},
    {"premake", "build/premake.sh", MARKERS("premake4.lua", "premake5.lua")},
    {"bazel", "build/bazel.sh", MARKERS("WORKSPACE", "WORKSPACE.bazel", "MODULE.bazel")},
};
static const FmSystem *const system_configure = &systems[2];
static const FmSystem *const system_make = &systems[3];
static const FmSystem system_instructions = {"instructions", "build/instructions.sh"};
static const FmSystem system_command = {"build-command", "build/command.sh", .is_scripted = true};
const FmSystem fm_system_fuzzing_script = {"build.sh", "build/clusterfuzz.sh", .is_scripted = true};
const FmSystem fm_system_bare = {"bare"};

static const char *const step_names[] = {"configure", "build", "install", "test"};

static const char *const wrapped_names[] = {"cc",
                                            "gcc",
                                            "clang",
                                            "c89",
                                            "c99",
                                            "x86_64-linux-gnu-gcc",
                                            "aarch64-linux-gnu-gcc",
                                            "c++",
                                            "g++",
                                            "clang++",
                                            "x86_64-linux-gnu-g++",
                                            "aarch64-linux-gnu-g++",
                                            "ar",
                                            "gcc-ar",
                                            "llvm-ar",
                                            "x86_64-linux-gnu-ar",
                                            "aarch64-linux-gnu-ar"};

void fm_attempt_free(FmAttempt *attempt)
{
    g_free(attempt->folder);
    g_free(attempt->command);
    g_free(attempt);
}

static FmAttempt *add_attempt(GPtrArray *attempts, const FmSystem *system, const char *folder,
                              const char *command)
{
    FmAttempt *attempt = g_new(FmAttempt, 1);
    *attempt = (FmAttempt){system, g_strdup(folder), g_strdup(command)};
    g_ptr_array_add(attempts, attempt);
    return attempt;
}

static bool add_systems_of(GPtrArray *attempts, const GPtrArray *entries, const char *folder)
{
    guint before = attempts->len;
    for (size_t row = 0; row < G_N_ELEMENTS(systems); row++) {
        bool shipped = false;
        for (const char *const *marker = systems[row].markers; *marker; marker++) {
            g_autofree char *path = g_build_filename(folder, *marker, NULL);
            const FmEntry *entry = fm_copy_find(entries, path);
            shipped |= entry && entry->digest;
        }
        if (shipped)
            add_attempt(attempts, &systems[row], folder, NULL)->is_guess =
                &systems[row] > system_make;
    }
    return attempts->len > before;
}

gint64 fm_systems_own_bytes(const GPtrArray *entries, const char *folder)
{
    gint64 bytes = 0;
    FM_EACH(const FmEntry, entry, entries)
        if (fm_path_is_source(entry->path) && (!folder || fm_path_below(folder, entry->path)) &&
            fm_path_role(entry->path) == FM_ROLE_LIBRARY)
            bytes += entry->size + 1;
    return bytes;
}

static guint depth_of(const char *path)
{
    guint depth = 1;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* A subfolder's build stands for the project's if it holds most of the code, or only builds it. */
static void add_subfolders(GPtrArray *attempts, const GPtrArray *entries)
{
    gint64 all = fm_systems_own_bytes(entries, NULL);
    guint roots = 0;
    for (guint depth = 1; all > 0 && depth <= DEEPEST_ROOT && roots == 0; depth++) {
        FM_EACH(const FmEntry, entry, entries) {
            if (entry->digest || depth_of(entry->path) != depth || roots == MOST_ROOTS)
                continue;
            g_autofree char *inside = g_strconcat(entry->path, "/", NULL);
            guint before = attempts->len;
            if (fm_path_folder_role(inside) != FM_ROLE_LIBRARY ||
                !add_systems_of(attempts, entries, entry->path))
                continue;
            gint64 own = fm_systems_own_bytes(entries, entry->path);
            if (2 * own >= all ||
                (own == 0 &&
                 fm_scan_has("(?i)(^|/)(builds?|cmake\\w*|meson|unix|linux)/$", inside)))
                roots++;
            else
                g_ptr_array_set_size(attempts, (int)before);
        }
    }
}

static int compare_depths(const void *one, const void *other)
{
    return (int)depth_of((*(FmEntry *const *)one)->path) -
           (int)depth_of((*(FmEntry *const *)other)->path);
}

/* Makefiles for each platform. One in a subfolder may be meant to run there, or from the top. */
static void add_other_makefiles(GPtrArray *attempts, const GPtrArray *entries, const char *root)
{
    static const char *const ranks[] = {"(?i)linux|lnx", "(?i)uni?x|posix",
                                        "(?i)gcc|gnu|generic|std|clang",
                                        "(?i)^(?!.*(win|ms|vc|dos|os2|vms|mac|bor|wat|ami))"};
    g_autoptr(GPtrArray) taken = fm_strings_new();
    g_autoptr(GPtrArray) shallow_first = g_ptr_array_new();
    g_ptr_array_extend(shallow_first, (GPtrArray *)entries, NULL, NULL);
    g_ptr_array_sort(shallow_first, compare_depths);
    for (size_t rank = 0; rank < G_N_ELEMENTS(ranks); rank++) {
        FM_EACH(const FmEntry, entry, shallow_first) {
            const char *path = *root ? fm_path_below(root, entry->path) : entry->path;
            if (!path || !entry->digest ||
                depth_of(path) > (rank + 1 < G_N_ELEMENTS(ranks) ? 2 : 1) * DEEPEST_ROOT ||
                taken->len == MOST_MAKEFILES ||
                !fm_scan_has(
                    "(?i)(^|/)(gnu)?makefile([._-](?!(am|in|inc|common)$)[^/]+)?$|\\.(mak|mk)$",
                    path) ||
                fm_scan_has("^(GNUm|[Mm])akefile$|\\.(am|in)$", path) ||
                !fm_scan_has(ranks[rank], path) || fm_path_folder_role(path) != FM_ROLE_LIBRARY ||
                !fm_strings_add_once(taken, path))
                continue;
            g_autofree char *folder = g_path_get_dirname(entry->path),
                            *name = g_path_get_basename(path);
            if (strchr(path, '/'))
                add_attempt(attempts, system_make, folder, name)->is_guess = true;
            add_attempt(attempts, system_make, root, path)->is_guess = true;
        }
    }
}

static bool is_fuzzing_script(const char *source, const char *path)
{

    g_autofree char *text = fm_file_read_text_beneath(source, path, FM_MIB, NULL);
    return text && fm_scan_has("(?i)fuzz", text) && fm_scan_has("\\$\\{?OUT\\b", text);
}

GPtrArray *fm_systems_choose(const GPtrArray *entries, const FmBuildOptions *options)
{
    static const char lite_script[] = ".clusterfuzzlite/build.sh";
    static const char script_names[] = "(?i)(^|/)(build|oss[-_]?fuzz[-_]?(build)?)\\.sh$";
    GPtrArray *attempts = g_ptr_array_new_with_free_func((GDestroyNotify)fm_attempt_free);
    const char *root = options->root ?: "";
    if (options->command) {
        g_autofree char *script =
            fm_scan_first("\\A(?:(?:ba)?sh\\s+(?:-\\w+\\s+)*)?(?:\\./)?([\\w./-]+\\.sh)\\s*\\z",
                          options->command);
        if (script && !*root && is_fuzzing_script(options->source, script))
            add_attempt(attempts, &fm_system_fuzzing_script, "", script);
        else
            add_attempt(attempts, &system_command, root, options->command);
        return attempts;
    }
    if (!options->root && fm_copy_find(entries, lite_script))
        add_attempt(attempts, &fm_system_fuzzing_script, "", lite_script);
    if (!add_systems_of(attempts, entries, root) && !options->root)
        add_subfolders(attempts, entries);
    FM_EACH(const FmEntry, entry, entries)
        if (!options->root && attempts->len == 0 && g_str_has_suffix(entry->path, ".sh") &&
            fm_scan_has(script_names, entry->path) && !fm_path_is_vendored(entry->path) &&
            is_fuzzing_script(options->source, entry->path))
            add_attempt(attempts, &fm_system_fuzzing_script, "", entry->path)->is_guess = true;
    g_autoptr(GPtrArray) packages = fm_strings_new();
    g_autoptr(GPtrArray) recipes =
        *root ? fm_strings_new() : fm_instructions_read(options->source, entries, packages);
    bool has_system = attempts->len > 0;
    for (guint i = 0, count = attempts->len; i < count; i++) {
        const FmAttempt *whole = attempts->pdata[i];
        if (whole->system == system_configure)
            add_attempt(attempts, system_configure, whole->folder, "least")->is_rescue = true;
    }
    FM_EACH(const char, recipe, recipes)
        add_attempt(attempts, &system_instructions, "", recipe)->is_guess = true;
    if (!has_system)
        add_other_makefiles(attempts, entries, root);
    add_attempt(attempts, &fm_system_bare, root, NULL);
    return attempts;
}

bool fm_systems_install_wrapper(const char *work, GError **error)
{
    g_autofree char *wrapper = fm_asset_libexec("fuzzmend-wrapper");
    g_autofree char *tools = g_build_filename(work, "tools", NULL);
    fm_folder_remove(tools);
    if (!fm_folder_make(tools, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(wrapped_names); i++) {
        g_autofree char *link = g_build_filename(tools, wrapped_names[i], NULL);
        if (symlink(wrapper, link) != 0)
            return fm_fail_errno(error, "cannot make %s", link);
    }
    return true;
}

static void set_taking(FmSandbox *sandbox, const char *name, char *value)
{
    fm_sandbox_setenv(sandbox, name, value);
    g_free(value);
}

FmCommand *fm_systems_shell(const FmAttempt *attempt, const FmLayout *layout,
                            const FmBuildOptions *options, const char *script)
{
    g_autoptr(FmSandbox) sandbox = fm_layout_writable(layout);
    g_autofree char *tools = g_build_filename(options->work, "tools", NULL);
    set_taking(sandbox, "PATH",
               g_strconcat(fm_sandbox_alias(sandbox, tools, "/project/tools", FM_MOUNT_READ), ":",
                           fm_sandbox_getenv(sandbox, "PATH"), NULL));
    fm_sandbox_setenv(sandbox, "CC", "clang");
    fm_sandbox_setenv(sandbox, "CXX", "clang++");
    fm_sandbox_setenv(sandbox, "AR", "ar");
    fm_sandbox_setenv(sandbox, "CCACHE_DISABLE", "1");
    fm_sandbox_setenv(sandbox, "FUZZMEND_TREE", layout->tree.name);
    set_taking(sandbox, "FUZZMEND_STAGE",
               g_build_filename(layout->tree.name, FM_STAGE_FOLDER, NULL));
    set_taking(sandbox, "FUZZMEND_JOBS", g_strdup_printf("%d", options->jobs));
    fm_sandbox_setenv(sandbox, "FUZZMEND_NO_TESTS", G_STRINGIFY(FM_STATUS_NO_TESTS));
    if (options->network)
        fm_sandbox_allow_network(sandbox);
    FmCommand *command = fm_command_new(sandbox, "bash", "-c", script, attempt->system->name, NULL);
    command->directory = fm_layout_name(layout, attempt->folder);
    command->merge_output = true;
    return command;
}

FmCommand *fm_systems_step(const FmAttempt *attempt, const FmLayout *layout,
                           const FmBuildOptions *options, FmBuildStep step)
{
    g_autofree char *script =
        g_strconcat(fm_asset("build/steps.sh"), fm_asset(attempt->system->script), NULL);
    FmCommand *command = fm_systems_shell(attempt, layout, options, script);
    fm_command_add(command, step_names[step], attempt->command, NULL);
    if (step != FM_BUILD_STEP_CONFIGURE)
        set_taking(command->sandbox, FM_TRACE_VARIABLE,
                   step == FM_BUILD_STEP_BUILD
                       ? g_build_filename(layout->tree.name, FM_TRACE_FILE, NULL)
                       : g_strdup("/dev/null"));
    if (!attempt->system->is_scripted &&
        (step == FM_BUILD_STEP_BUILD || step == FM_BUILD_STEP_INSTALL))
        fm_sandbox_setenv(command->sandbox, FM_DEFER_VARIABLE, layout->source.name);
    return command;
}
