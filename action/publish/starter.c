#include "publish/starter.h"

#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "repo/git.h"

#define WORKFLOW ".github/workflows/fuzzmend.yml"
#define REMOTE_BRANCHES "refs/remotes/origin/"

/* As the clone learnt it from its origin; failing that, the first of the usual names. */
static char *default_branch(git_repository *repository)
{
    g_autoptr(git_reference) head = NULL;
    if (repository && git_reference_lookup(&head, repository, REMOTE_BRANCHES "HEAD") == 0) {
        const char *target = git_reference_symbolic_target(head);
        if (target && g_str_has_prefix(target, REMOTE_BRANCHES))
            return g_strdup(target + strlen(REMOTE_BRANCHES));
    }
    git_oid id;
    bool is_master = repository &&
                     git_reference_name_to_id(&id, repository, "refs/heads/main") != 0 &&
                     git_reference_name_to_id(&id, repository, "refs/heads/master") == 0;
    return g_strdup(is_master ? "master" : "main");
}

/* The inputs that this project needs, as lines below `with:`. */
static char *further_inputs(const char *top, const char *source)
{
    const char *folder = fm_path_below(top, source);
    if (!folder || !*folder)
        return g_strdup("");
    g_autoptr(GString) quoted = g_string_new(folder);
    g_string_replace(quoted, "'", "''", 0);
    return g_strdup_printf("\n          source: '%s'", quoted->str);
}

char *fm_starter_write(const char *source, const char *action, bool replace, GError **error)
{
    if (!g_regex_match_simple("^\\w[\\w.-]*/[\\w./-]+@[\\w./-]+\\z", action, G_REGEX_RAW, 0)) {
        fm_fail(error, FM_ERROR_USAGE, "\"%s\" does not name an action, as %s does", action,
                FM_STARTER_PLACEHOLDER);
        return NULL;
    }
    g_autofree char *folder = realpath(source, NULL);
    if (!folder || !g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        fm_fail(error, FM_ERROR_USAGE, "%s is not a folder", source);
        return NULL;
    }
    fm_git_start();
    g_autoptr(git_repository) repository = NULL;
    git_repository_open_ext(&repository, folder, 0, NULL);
    const char *checkout = repository ? git_repository_workdir(repository) : NULL;
    g_autofree char *top = g_canonicalize_filename(checkout ? checkout : folder, NULL);
    g_autofree char *path = g_build_filename(top, WORKFLOW, NULL);
    if (!replace && g_file_test(path, G_FILE_TEST_EXISTS)) {
        fm_fail(error, FM_ERROR_USAGE, "%s is there already. Pass --force to replace it.", path);
        return NULL;
    }

    g_autoptr(GString) branch = g_string_new(NULL);
    g_autofree char *name = default_branch(repository);
    g_string_replace(g_string_append(branch, name), "'", "''", 0);
    g_autofree char *inputs = further_inputs(top, folder);
    g_autofree char *modules = g_build_filename(top, ".gitmodules", NULL);
    g_autofree char *text = fm_text_fill(
        fm_asset("publish/workflow.yml"), "ACTION", action, "BRANCH", branch->str, "INPUTS", inputs,
        "SUBMODULES",
        g_file_test(modules, G_FILE_TEST_EXISTS) ? "\n          submodules: recursive" : "", NULL);
    return fm_file_write_beneath(top, WORKFLOW, text, -1, error) ? g_steal_pointer(&path) : NULL;
}
