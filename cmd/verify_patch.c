/* fuzzmend verify-patch */
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "cmd/command.h"
#include "patch/check/trial.h"
#include "patch/patcher.h"
#include "pipeline/workspace.h"
#include "repo/hunks.h"
#include "seeds/dictionary.h"
#include "seeds/seeds.h"

/* A mistake in the file should cost no build. */
static char *read_patch(const char *path, GError **error)
{
    g_autoptr(GBytes) content = fm_file_read(path, FM_LIMIT_PATCH, error);
    if (!content) {
        (*error)->code = FM_ERROR_USAGE;
        return NULL;
    }
    const char *data = g_bytes_get_data(content, NULL);
    gsize size = g_bytes_get_size(content);
    /* PowerShell's redirection saves UTF-16. */
    g_autofree char *text = size >= 2 && memcmp(data, "\xff\xfe", 2) == 0
                                ? g_convert(data, size, "UTF-8", "UTF-16", NULL, NULL, NULL)
                                : NULL;
    if (!text)
        text = g_strndup(size > 0 ? data : "", size);
    g_autoptr(GPtrArray) hunks = fm_hunks_parse(text, error);
    if (!hunks)
        g_prefix_error(error, "%s: ", path);
    return hunks ? g_steal_pointer(&text) : NULL;
}

static FmExit print_checks(const FmPatch *patch, GError **error)
{
    g_autofree char *table = fm_patch_table(patch);
    fm_log_print("%s", table);
    const FmCheck *failure = fm_patch_failure(patch);
    if (failure) {
        fm_log_print("The patch failed the %s check.", failure->name);
        return FM_EXIT_FINDINGS;
    }
    if (fm_patch_is_pending(patch))
        return fm_fail(error, FM_ERROR_TIMEOUT, "not every check had time to run. Raise --time.");
    if (!fm_trial_is_attachable(patch))
        return fm_fail(error, FM_ERROR_FAILED, "the patch could not be tried on the reproducer");
    fm_log_print("No check failed. The patch still needs a review.");
    return FM_EXIT_PASSED;
}

static FmExit verify_patch(FmOptions *options, GError **error)
{
    g_autofree char *text = read_patch(options->arguments->pdata[1], error);
    g_autoptr(FmWorkspace) workspace = text ? fm_workspace_open(options, error) : NULL;
    if (!workspace || !fm_workspace_open_store(workspace, options, FM_STORE_READ, error))
        return FM_EXIT_FAILED;
    g_autoptr(FmFinding) finding =
        fm_store_finding(workspace->store, options->arguments->pdata[0], error);
    if (!finding || !fm_workspace_build(workspace, options, error))
        return FM_EXIT_FAILED;

    FmDeadline deadline = fm_deadline_in(options->time);
    const FmProject *project = fm_build_project(workspace->build);
    g_autoptr(GPtrArray) samples = fm_seeds_harvest(project, fm_deadline_share(deadline, 0.15));
    g_autoptr(FmDictionary) dictionary = fm_dictionary_new();
    fm_dictionary_add_source(dictionary, project);
    g_autofree char *tokens = fm_dictionary_print(dictionary);
    g_autofree char *work = g_build_filename(workspace->scratch, "patch", NULL);
    FmPatcherOptions patcher_options = {work, options->test_command, samples, tokens,
                                        options->jobs};
    g_autoptr(FmPatcher) patcher =
        fm_patcher_new(workspace->build, workspace->store, &patcher_options);
    g_autoptr(FmPatch) patch =
        fm_patcher_check(patcher, finding, text, FM_AUTHOR_PERSON, deadline, error);
    return patch ? print_checks(patch, error) : FM_EXIT_FAILED;
}

const FmSubcommand fm_cmd_verify_patch = {
    "verify-patch", "ID FILE", "Run the checks on a patch for a finding", FM_FOR_VERIFY_PATCH, 2, 2,
    verify_patch,
};
