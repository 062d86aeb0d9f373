/* Fetches a repository that was named by its address. */
#include "repo/repo.h"

#include "base/file.h"
#include "base/log.h"
#include "repo/git.h"

#define DEEPEST_SUBMODULE 4

typedef struct {
    FmDeadline deadline;
    bool local; /* the top repository is on this machine, so its submodules may be too */
    int depth;
} Transfer;

static int check_deadline(const git_indexer_progress *progress G_GNUC_UNUSED, void *data)
{
    return fm_deadline_passed(((Transfer *)data)->deadline) ? GIT_EUSER : 0;
}

static void set_fetch_options(git_fetch_options *options, const char *url, Transfer *transfer)
{
    options->callbacks.transfer_progress = check_deadline;
    options->callbacks.payload = transfer;
    options->proxy_opts.type = fm_git_proxy_for(url);
}

static int update_submodule(git_submodule *submodule, const char *name, void *data)
{
    Transfer *transfer = data;
    const char *url = git_submodule_url(submodule);
    git_submodule_update_options options;
    git_submodule_update_options_init(&options, GIT_SUBMODULE_UPDATE_OPTIONS_VERSION);
    set_fetch_options(&options.fetch_opts, url, transfer);
    options.checkout_opts.checkout_strategy = GIT_CHECKOUT_FORCE;
    /* A stranger's repository must not have us copy one from this machine. */
    bool allowed = url && (transfer->local || g_str_has_prefix(url, "https://") ||
                           g_str_has_prefix(url, "../"));
    g_autoptr(git_repository) inner = NULL;
    if (!allowed || git_submodule_update(submodule, true, &options) != 0 ||
        git_submodule_open(&inner, submodule) != 0) {
        fm_log_warn("could not fetch the submodule %s. If the build needs it, clone the project "
                    "yourself and pass the folder.",
                    name);
        return 0;
    }
    Transfer deeper = {transfer->deadline, transfer->local, transfer->depth + 1};
    return deeper.depth < DEEPEST_SUBMODULE
               ? git_submodule_foreach(inner, update_submodule, &deeper)
               : 0;
}

static bool update(git_repository *repository, const git_fetch_options *options)
{
    g_autoptr(git_remote) remote = NULL;
    g_autoptr(git_object) tip = NULL;
    return git_remote_lookup(&remote, repository, "origin") == 0 &&
           git_remote_fetch(remote, NULL, options, NULL) == 0 &&
           git_revparse_single(&tip, repository, "@{upstream}") == 0 &&
           git_reset(repository, tip, GIT_RESET_HARD, NULL) == 0;
}

bool fm_repo_clone(const char *url, const char *folder, FmDeadline deadline, GError **error)
{
    fm_git_start();
    Transfer transfer = {deadline, g_str_has_prefix(url, "file://") || *url == '/', 0};
    git_clone_options options;
    git_clone_options_init(&options, GIT_CLONE_OPTIONS_VERSION);
    set_fetch_options(&options.fetch_opts, url, &transfer);

    g_autoptr(git_repository) repository = NULL;
    if (git_repository_open_ext(&repository, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 ||
        !update(repository, &options.fetch_opts)) {
        g_clear_pointer(&repository, git_repository_free);
        fm_folder_remove(folder);
        if (git_clone(&repository, url, folder, &options) != 0) {
            g_autofree char *what = g_strdup_printf(
                "cannot clone %s (for a private repository, clone it yourself and pass the folder)",
                url);
            return fm_repo_fail(error, what);
        }
    }
    return git_submodule_foreach(repository, update_submodule, &transfer) == 0 ||
           fm_repo_fail(error, "cannot read the submodules");
}
