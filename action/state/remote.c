#include "state/remote.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/address.h"
#include "base/text.h"
#include "repo/repo.h"

#define FETCHED "refs/fuzzmend/fetched"
#define OUTGOING "refs/fuzzmend/outgoing"
#define POLL_MICROSECONDS 100000

struct FmRemote {
    git_repository *mirror;
    char *url;
    char *reference;
    char *token;
    FmDeadline deadline;
    git_oid tip;
    bool is_public;

    /* The transfer under way. */
    int (*transfer)(FmRemote *remote, git_remote *origin);
    int times_asked;
    char *fault;
    GAsyncQueue *ended;
    bool abandoned;
};

FmRemote *fm_remote_open(const FmRemoteOptions *options, const char *mirror, GError **error)
{
    if (g_strcmp0(g_uri_peek_scheme(options->url), "http") == 0 &&
        !fm_address_is_loopback(options->url)) {
        fm_fail(error, FM_ERROR_USAGE,
                "the storage repository needs an https address: http would show its token and "
                "the findings to the network");
        return NULL;
    }
    fm_git_start();
    g_autoptr(FmRemote) remote = g_new0(FmRemote, 1);
    remote->url = g_strdup(options->url);
    remote->reference = g_strconcat("refs/heads/", options->branch, NULL);
    remote->token = g_strdup(options->token);
    remote->deadline = options->deadline;
    remote->ended = g_async_queue_new();
    int valid = 0;
    if (git_reference_name_is_valid(&valid, remote->reference) != 0 || !valid) {
        fm_fail(error, FM_ERROR_USAGE, "\"%s\" cannot be the name of a branch", options->branch);
        return NULL;
    }
    if (git_repository_init(&remote->mirror, mirror, true) != 0) {
        fm_repo_fail(error, "cannot make a copy of the storage repository");
        return NULL;
    }
    return g_steal_pointer(&remote);
}

void fm_remote_free(FmRemote *remote)
{
    if (!remote || remote->abandoned) /* its thread may still use it */
        return;
    git_repository_free(remote->mirror);
    g_async_queue_unref(remote->ended);
    g_free(remote->url);
    g_free(remote->reference);
    g_free(remote->token);
    g_free(remote->fault);
    g_free(remote);
}

git_repository *fm_remote_mirror(const FmRemote *remote)
{
    return remote->mirror;
}

bool fm_remote_is_public(const FmRemote *remote)
{
    return remote->is_public;
}

static int give_token(git_credential **credential, G_GNUC_UNUSED const char *url,
                      G_GNUC_UNUSED const char *user, unsigned int kinds, void *data)
{
    FmRemote *remote = data;
    if (++remote->times_asked == 1 && remote->token && (kinds & GIT_CREDENTIAL_USERPASS_PLAINTEXT))
        return git_credential_userpass_plaintext_new(credential, "x-access-token", remote->token);
    fm_text_set(&remote->fault,
                "it needs an https address, and a token that may read and write "
                "its contents (the input storage-token, or FUZZMEND_STORAGE_TOKEN)");
    return GIT_EUSER;
}

static int fetch(FmRemote *remote, git_remote *origin)
{
    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.callbacks.credentials = give_token;
    options.callbacks.payload = remote;
    options.proxy_opts.type = fm_git_proxy_for(remote->url);
    options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    g_autofree char *refspec = g_strconcat("+", remote->reference, ":" FETCHED, NULL);
    return git_remote_fetch(origin, &(git_strarray){&refspec, 1}, &options, NULL);
}

/* The server itself refuses the update if the branch moves after it was announced. */
static int check_lease(const git_push_update **updates, size_t count, void *data)
{
    FmRemote *remote = data;
    if (count == 1 && git_oid_equal(&updates[0]->src, &remote->tip))
        return 0;
    fm_text_set(&remote->fault, "other runs keep pushing first");
    return GIT_EUSER;
}

static int note_refusal(G_GNUC_UNUSED const char *reference, const char *refusal, void *data)
{
    fm_text_set(&((FmRemote *)data)->fault, refusal);
    return 0;
}

static int push(FmRemote *remote, git_remote *origin)
{
    git_push_options options;
    git_push_options_init(&options, GIT_PUSH_OPTIONS_VERSION);
    options.callbacks.credentials = give_token;
    options.callbacks.push_negotiation = check_lease;
    options.callbacks.push_update_reference = note_refusal;
    options.callbacks.payload = remote;
    options.proxy_opts.type = fm_git_proxy_for(remote->url);
    options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
    g_autofree char *refspec = g_strconcat("+" OUTGOING ":", remote->reference, NULL);

    /* A repository on this machine has no server to put pushes in order. */
    g_autofree char *path = g_filename_from_uri(remote->url, NULL, NULL);
    int folder = open(path ? path : remote->url, O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    int code = git_remote_push(origin, &(git_strarray){&refspec, 1}, &options);
    if (folder >= 0)
        close(folder);
    return code;
}

static void *transfer_thread(void *data)
{
    FmRemote *remote = data;
    g_autoptr(git_remote) origin = NULL;
    if ((git_remote_create_anonymous(&origin, remote->mirror, remote->url) != 0 ||
         remote->transfer(remote, origin) != 0) &&
        !remote->fault)
        remote->fault = g_strdup(git_error_last() ? git_error_last()->message : "libgit2 failed");
    g_async_queue_push(remote->ended, remote);
    return NULL;
}

/* libgit2 before 1.7 waits for a silent server for ever, so it gets a thread that we can leave. */
static bool run_transfer(FmRemote *remote, int (*transfer)(FmRemote *, git_remote *),
                         GError **error)
{
    remote->transfer = transfer;
    remote->times_asked = 0;
    g_clear_pointer(&remote->fault, g_free);
    GThread *thread = g_thread_new("git", transfer_thread, remote);
    while (!g_async_queue_timeout_pop(remote->ended, POLL_MICROSECONDS)) {
        if (fm_deadline_passed(remote->deadline)) {
            remote->abandoned = true;
            g_thread_unref(thread);
            return fm_fail(error, FM_ERROR_TIMEOUT, "it did not answer in time");
        }
    }
    g_thread_join(thread);
    return !remote->fault || fm_fail(error, FM_ERROR_FAILED, "%s", remote->fault);
}

bool fm_remote_fetch(FmRemote *remote, git_oid *tip, GError **error)
{
    git_reference_remove(remote->mirror, FETCHED);
    if (!run_transfer(remote, fetch, error))
        return false;
    remote->is_public = g_str_has_prefix(remote->url, "http") && remote->times_asked == 0 &&
                        !strchr(remote->url, '@');
    if (git_reference_name_to_id(&remote->tip, remote->mirror, FETCHED) != 0)
        remote->tip = (git_oid){0};
    *tip = remote->tip;
    return true;
}

bool fm_remote_push(FmRemote *remote, const git_oid *commit, GError **error)
{
    g_autoptr(git_reference) outgoing = NULL;
    if (git_reference_create(&outgoing, remote->mirror, OUTGOING, commit, true, NULL) != 0)
        return fm_repo_fail(error, "cannot name the commit");
    return run_transfer(remote, push, error);
}
