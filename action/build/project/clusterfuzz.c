#include "build/project/clusterfuzz.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/dockerfile.h"

#define IMAGE_FOLDER "image"
#define CHECKOUT_VARIABLE "FUZZMEND_CHECKOUT"

static const struct {
    const char *variable;
    const char *folder;
} folders[] = {{"SRC", "/src"}, {"OUT", "/out"}, {"WORK", "/work"}};

/* The wrapper makes this build a plain one; our own compilations add sanitizers and engines. */
static const char *const variables[][2] = {
    {"CFLAGS", "-D" FM_FUZZING_MACRO},
    {"CXXFLAGS", "-D" FM_FUZZING_MACRO},
    {"LIB_FUZZING_ENGINE", "-fsanitize=fuzzer"},
    {"FUZZING_ENGINE", "libfuzzer"},
    {"FUZZING_LANGUAGE", "c++"},
    {"SANITIZER", "address"},
    {"ARCHITECTURE", "x86_64"},
};

static FmDockerfile *read_dockerfile(const FmLayout *layout, const char *script)
{
    g_autofree char *folder = g_path_get_dirname(script);
    g_autofree char *path = g_str_equal(folder, ".") ? g_strdup("Dockerfile")
                                                     : g_build_filename(folder, "Dockerfile", NULL);
    g_autofree char *text =
        fm_file_read_text_beneath(layout->source.host, path, FM_LIMIT_CONFIG, NULL);
    FmDockerfile *file = fm_dockerfile_parse(text ?: "");
    if (file->checkout)
        return file;
    /* The script's own words are then the only sign of where it expects the project. */
    g_autofree char *commands =
        fm_file_read_text_beneath(layout->source.host, script, FM_LIMIT_CONFIG, NULL);
    g_autofree char *name =
        fm_scan_first("(?:\\$\\{?SRC\\}?\"?|\\s/src)/([\\w+-]+)(?![\\w.+-])", commands ?: "");
    file->checkout = g_strconcat("/src/", name ?: "project", NULL);
    if (g_str_equal(file->directory, "/src"))
        fm_text_set(&file->directory, file->checkout);
    return file;
}

static void warn_of_skipped(FmPlan *plan, const FmDockerfile *file)
{
    fm_strings_add_all(plan->packages, file->packages);
    g_autofree char *steps = fm_strings_join(file->skipped, "\", \"");
    if (file->skipped->len > 0)
        g_ptr_array_add(
            plan->warnings,
            g_strdup_printf("These steps of the Dockerfile were not followed: \"%s\".", steps));
}

/* Without a sandbox there is no /src to be had, and a symlink stands for the checkout. */
static bool place_folders(FmCommand *command, const FmLayout *layout, const char *checkout,
                          GError **error)
{
    g_autofree char *image = g_build_filename(layout->tree.host, IMAGE_FOLDER, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *host = g_strconcat(image, folders[i].folder, NULL);
        if (!fm_folder_make(host, error))
            return false;
        fm_sandbox_setenv(
            command->sandbox, folders[i].variable,
            fm_sandbox_alias(command->sandbox, host, folders[i].folder, FM_MOUNT_WRITE));
    }
    fm_sandbox_setenv(
        command->sandbox, CHECKOUT_VARIABLE,
        fm_sandbox_alias(command->sandbox, layout->source.host, checkout, FM_MOUNT_WRITE));
    if (fm_sandbox_is_confined(command->sandbox))
        return true;
    fm_sandbox_setenv(command->sandbox, "FUZZMEND_IMAGE", image);
    g_autofree char *link = g_strconcat(image, checkout, NULL);
    if (!fm_folder_make(link, error))
        return false;
    return (rmdir(link) == 0 && symlink(layout->source.host, link) == 0) ||
           fm_fail_errno(error, "cannot make %s", link);
}

FmCommand *fm_clusterfuzz_command(const FmAttempt *attempt, FmPlan *plan, const FmLayout *layout,
                                  const FmBuildOptions *options, GError **error)
{
    g_autoptr(FmDockerfile) file = read_dockerfile(layout, attempt->command);
    warn_of_skipped(plan, file);
    g_autoptr(FmCommand) command = fm_systems_step(attempt, layout, options, FM_BUILD_STEP_BUILD);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        fm_sandbox_setenv(command->sandbox, variables[i][0], variables[i][1]);
    fm_command_add(command, file->directory, NULL);
    for (guint i = 0; i < file->environment->len; i += 2)
        fm_command_add(command, "set", file->environment->pdata[i], file->environment->pdata[i + 1],
                       NULL);
    for (guint i = 0; i < file->copies->len; i += 2)
        fm_command_add(command, "copy", file->copies->pdata[i], file->copies->pdata[i + 1], NULL);
    return place_folders(command, layout, file->checkout, error) ? g_steal_pointer(&command) : NULL;
}

void fm_clusterfuzz_rename(FmTrace *trace, const FmCommand *command, const FmLayout *layout)
{
    if (!fm_sandbox_is_confined(command->sandbox))
        return;
    fm_trace_rename(trace, fm_sandbox_getenv(command->sandbox, CHECKOUT_VARIABLE),
                    layout->source.name);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *name =
            g_build_filename(layout->tree.name, IMAGE_FOLDER, folders[i].folder, NULL);
        fm_trace_rename(trace, folders[i].folder, name);
    }
}
