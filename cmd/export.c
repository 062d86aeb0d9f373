/* fuzzmend export */
#include "pipeline/export.h"

#include "base/log.h"
#include "cmd/command.h"

static bool write_folder(FmOptions *options, GError **error)
{
    g_autofree char *folder = g_build_filename(options->source, FM_EXPORT_FOLDER, NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return fm_fail(error, FM_ERROR_USAGE, "%s is a symlink. Remove it.", folder);
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && !options->force)
        return fm_fail(error, FM_ERROR_USAGE,
                       "%s exists. --force replaces its build.sh and Dockerfile.", folder);
    g_autoptr(FmWorkspace) workspace = fm_workspace_open(options, error);
    guint count = workspace && fm_workspace_open_store(workspace, options, FM_STORE_READ, error) &&
                          fm_workspace_build(workspace, options, error)
                      ? fm_export_write(workspace, folder, error)
                      : 0;
    if (count > 0)
        fm_log_print("Wrote %u harness%s, with seeds and a build.sh, to %s.", count,
                     count == 1 ? "" : "es", folder);
    return count > 0;
}

static FmExit run(FmOptions *options, GError **error)
{
    return write_folder(options, error) ? FM_EXIT_PASSED : FM_EXIT_FAILED;
}

const FmSubcommand fm_cmd_export = {
    "export",      "", "Write the generated harnesses for ClusterFuzzLite and OSS-Fuzz",
    FM_FOR_EXPORT, 0,  0,
    run,
};
