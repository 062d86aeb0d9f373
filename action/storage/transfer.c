#include "storage/transfer.h"

#include "base/environment.h"
#include "base/limits.h"
#include "base/log.h"
#include "github/runner.h"
#include "github/workflow.h"
#include "storage/branch.h"
#include "storage/pack.h"

#define REMOTE_SECONDS 600
#define MIRROR "storage.git"

/* A secret that was pasted with a line break is the same secret. */
static char *read_secret(const char *variable)
{
    const char *value = fm_environment_secret(variable);
    g_autofree char *secret = g_strstrip(g_strdup(value ? value : ""));
    fm_log_add_secret(secret);
    return *secret ? g_steal_pointer(&secret) : NULL;
}

static void tell(const char *verb, const FmParcelCounts *counts, const char *rest)
{
    g_autofree char *size = g_format_size(counts->corpus_bytes);
    fm_log_info("%s %d corpus file%s (%s) %s", verb, counts->corpus_files,
                counts->corpus_files == 1 ? "" : "s", size, rest);
}

static void tell_sent(const FmParcel *parcel, const FmOptions *options)
{
    tell("saved", &parcel->sent,
         parcel->without_findings ? "and no findings"
         : parcel->secret         ? "and the findings, encrypted"
                                  : "and the findings");
    if (parcel->sent.left_out > 0)
        fm_log_warn("the %d largest corpus files were not saved, to stay within %d MB. Raise "
                    "max-mb to keep them",
                    parcel->sent.left_out, options->max_mb);
}

static void tell_received(const FmParcel *parcel, const char *origin)
{
    tell("restored", &parcel->received, origin);
    if (parcel->received.locked == 0 || parcel->received.unlocked > 0)
        return;
    fm_runner_set_output("locked", "true");
    if (parcel->secret)
        fm_log_warn("state-key does not open the stored findings. They are kept as they are, for a "
                    "run with the key that they were saved under");
    else
        fm_log_info("the stored findings are encrypted and this run has no state-key. It goes on "
                    "with the corpus, and leaves them as they are");
}

/* Outside a workflow nothing is public unless --visibility says so. */
static bool withholds_findings(FmStore *store, const FmOptions *options)
{
    g_autoptr(FmWorkflow) workflow = fm_workflow_read(NULL);
    const char *visibility = options->visibility;
    if (!visibility && workflow && workflow->repository)
        visibility = workflow->visibility ? workflow->visibility : "public";
    if (options->disclose || g_strcmp0(visibility, "public") != 0)
        return false;
    g_autoptr(FmReport) report = fm_store_report(store, NULL);
    if (!report)
        return false;
    fm_report_withhold(report);
    FM_EACH(const FmFinding, finding, report->findings) {
        if (finding->withheld && fm_finding_is_open(finding))
            return true;
    }
    return false;
}

static bool exposes_findings(const FmParcel *parcel, const FmOptions *options)
{
    return !parcel->secret && !parcel->without_findings &&
           withholds_findings(parcel->store, options);
}

static FmParcel parcel_for(FmStore *store, const FmOptions *options, const char *secret)
{
    return (FmParcel){store, secret, options->without_findings, options->max_mb * FM_MIB};
}

static bool needs(const char *value, const char *flag, GError **error)
{
    return value || fm_fail(error, FM_ERROR_USAGE, "this needs %s", flag);
}

bool fm_transfer_pack(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = read_secret("FUZZMEND_STATE_KEY");
    FmParcel parcel = parcel_for(store, options, secret);
    if (!needs(options->archive, "--archive FILE", error) ||
        !fm_pack(&parcel, options->archive, error))
        return false;
    tell_sent(&parcel, options);
    if (exposes_findings(&parcel, options))
        fm_log_warn("the cache exposes a withheld finding: anybody who can open a pull request can "
                    "read it, and anybody can read a shard's artifact. Set `state-key` to a "
                    "secret, or keep the state in a private `storage-repo`");
    return true;
}

bool fm_transfer_unpack(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = read_secret("FUZZMEND_STATE_KEY");
    FmParcel parcel = parcel_for(store, options, secret);
    if (!needs(options->archive, "--archive FILE", error))
        return false;
    bool unpacked = fm_unpack(&parcel, options->archive, error);
    tell_received(&parcel, "from the archive");
    return unpacked;
}

static FmRemote *open_remote(FmStore *store, const FmOptions *options, GError **error)
{
    if (!needs(options->storage_repo, "--storage-repo URL", error))
        return NULL;
    g_autofree char *token = read_secret("FUZZMEND_STORAGE_TOKEN");
    g_autofree char *mirror = g_build_filename(fm_store_folder(store), MIRROR, NULL);
    FmRemoteOptions remote = {options->storage_repo, options->storage_branch, token,
                              fm_deadline_in(REMOTE_SECONDS)};
    return fm_remote_open(&remote, mirror, error);
}

bool fm_transfer_push(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = read_secret("FUZZMEND_STATE_KEY");
    FmParcel parcel = parcel_for(store, options, secret);
    if (options->without_findings)
        return fm_fail(error, FM_ERROR_USAGE,
                       "--without-findings would drop those that the storage repository holds");
    g_autoptr(FmRemote) remote = open_remote(store, options, error);
    if (!remote || !fm_branch_push(&parcel, remote, error))
        return false;
    tell_sent(&parcel, options);
    if (fm_remote_is_public(remote) && exposes_findings(&parcel, options))
        fm_log_warn("the storage repository is public and exposes a withheld finding. Make it "
                    "private, or set `state-key` to a secret");
    return true;
}

bool fm_transfer_pull(FmStore *store, const FmOptions *options, GError **error)
{
    g_autofree char *secret = read_secret("FUZZMEND_STATE_KEY");
    FmParcel parcel = parcel_for(store, options, secret);
    g_autoptr(FmRemote) remote = open_remote(store, options, error);
    if (!remote || !fm_branch_pull(&parcel, remote, error))
        return false;
    tell_received(&parcel, "from the storage repository");
    return true;
}
