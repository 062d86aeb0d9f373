#include "state/transfer.h"

#include "base/environment.h"
#include "base/limits.h"
#include "base/log.h"
#include "crypto/encrypt.h"
#include "github/runner.h"
#include "github/workflow.h"
#include "state/branch.h"
#include "state/pack.h"
#include <sys/stat.h>

#define REMOTE_SECONDS 600
#define MIRROR "storage.git"

static void tell(const char *verb, const FmStateBundleCounts *counts, const char *rest)
{
    g_autofree char *size = g_format_size(counts->corpus_bytes);
    fm_log_info("%s %d corpus file%s (%s) %s", verb, counts->corpus_files,
                counts->corpus_files == 1 ? "" : "s", size, rest);
}

static void tell_sent(const FmStateBundle *bundle, const FmOptions *options)
{
    tell("saved", &bundle->sent,
         bundle->without_findings ? "and no findings"
         : bundle->secret         ? "and the findings, encrypted"
         : bundle->sent.withheld  ? "and the findings that are not withheld"
                                  : "and the findings");
    if (bundle->sent.left_out > 0)
        fm_log_warn("the %d largest corpus files were not saved, to stay within %d MB. Raise "
                    "max-mb to keep them",
                    bundle->sent.left_out, options->max_mb);
}

static void tell_received(const FmStateBundle *bundle, const char *origin)
{
    tell("restored", &bundle->received, origin);
    if (bundle->received.locked == 0 || bundle->received.unlocked > 0)
        return;
    fm_runner_set_output("locked", "true");
    if (bundle->secret)
        fm_log_warn("state-key does not open the stored findings. They are kept as they are, for a "
                    "run with the key that they were saved under");
    else
        fm_log_info("the stored findings are encrypted and this run has no state-key. It goes on "
                    "with the corpus, and leaves them as they are");
}

static FmStateBundle bundle_for(FmStore *store, const FmOptions *options, const char *secret)
{
    struct stat mark;
    bool has_mark = options->newer_than && stat(options->newer_than, &mark) == 0;
    return (FmStateBundle){
        store,
        secret,
        options->without_findings,
        fm_workflow_withholds(options->visibility, options->disclose),
        options->for_merge,
        has_mark ? mark.st_mtim.tv_sec * G_USEC_PER_SEC + mark.st_mtim.tv_nsec / 1000 : 0,
        options->max_mb * FM_MIB};
}

/* With it, a fork's run can hand what it finds to the runs that have the secret. */
static void leave_public_key(FmStore *store, const char *secret)
{
    g_autofree char *key = secret ? fm_encrypt_public_key(secret) : NULL;
    if (key)
        fm_store_set_note(store, FM_NOTE_PUBLIC_KEY, key);
}

static bool needs(const char *value, const char *flag, GError **error)
{
    return value || fm_fail(error, FM_ERROR_USAGE, "this needs %s", flag);
}

bool fm_transfer_pack(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    FmStateBundle bundle = bundle_for(store, options, secret);
    leave_public_key(store, secret);
    if (!needs(options->archive, "--archive FILE", error) ||
        !fm_pack_write(&bundle, options->archive, error))
        return false;
    tell_sent(&bundle, options);
    return true;
}

bool fm_transfer_unpack(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    FmStateBundle bundle = bundle_for(store, options, secret);
    if (!needs(options->archive, "--archive FILE", error))
        return false;
    bool unpacked = fm_pack_read(&bundle, options->archive, error);
    tell_received(&bundle, "from the archive");
    return unpacked;
}

static FmRemote *open_remote(FmStore *store, const FmOptions *options, GError **error)
{
    if (!needs(options->storage_repo, "--storage-repo URL", error))
        return NULL;
    g_autofree char *token = fm_environment_pasted_secret("FUZZMEND_STORAGE_TOKEN");
    g_autofree char *mirror = g_build_filename(fm_store_folder(store), MIRROR, NULL);
    FmRemoteOptions remote = {options->storage_repo, options->storage_branch, token,
                              fm_deadline_in(REMOTE_SECONDS)};
    return fm_remote_open(&remote, mirror, error);
}

bool fm_transfer_push(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    FmStateBundle bundle = bundle_for(store, options, secret);
    if (options->without_findings)
        return fm_fail(error, FM_ERROR_USAGE,
                       "--without-findings would drop those that the storage repository holds");
    g_autoptr(FmRemote) remote = open_remote(store, options, error);
    leave_public_key(store, secret);
    if (!remote || !fm_branch_push(&bundle, remote, error))
        return false;
    tell_sent(&bundle, options);
    return true;
}

bool fm_transfer_pull(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    FmStateBundle bundle = bundle_for(store, options, secret);
    g_autoptr(FmRemote) remote = open_remote(store, options, error);
    if (!remote || !fm_branch_pull(&bundle, remote, error))
        return false;
    tell_received(&bundle, "from the storage repository");
    return true;
}
