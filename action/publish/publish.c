#include "publish/publish.h"

#include "base/file.h"
#include "base/log.h"
#include "github/runner.h"
#include "oracle/disclosure.h"
#include "publish/bundles.h"
#include "publish/channel.h"
#include "publish/page.h"
#include "report/output.h"

typedef struct {
    const char *name;
    const char *permission;
    const char *other_remedy;
    bool (*send)(const FmPublication *publication, GError **error);
} Channel;

static const Channel issues = {"the issues", "issues: write",
                               "If the repository has no issues, set `issues: false`",
                               fm_channel_issues};
static const Channel handover = {"the issues", "issues: write",
                                 "If the repository has no issues, set `issues: false`",
                                 fm_channel_handover};
static const Channel scanning = {"code scanning", "security-events: write",
                                 "To do without, set `sarif: false`", fm_channel_scanning};
static const Channel comment = {"the pull request's comment", "pull-requests: write",
                                "To do without, set `comment: false`", fm_channel_comment};
static const Channel suggestions = {"the suggestions", "pull-requests: write",
                                    "The comment has the same patch", fm_channel_suggestions};

/* Keeps in `failure` the first sign that GitHub is out of reach. */
static bool send_to(const Channel *channel, const FmPublication *publication, GError **failure)
{
    fm_github_restart_clock(publication->github);
    g_autoptr(GError) fault = NULL;
    if (channel->send(publication, &fault))
        return true;
    int status = fm_github_status(publication->github);
    if (status == 403 &&
        g_regex_match_simple("(Code|Advanced) Security", fault->message, G_REGEX_RAW, 0)) {
        fm_log_info(
            "there are no alerts, since this repository does not have GitHub Code Security");
        return false;
    }
    g_prefix_error(&fault, "could not update %s: ", channel->name);
    if (fault->code != FM_ERROR_USAGE && !*failure)
        *failure = g_error_copy(fault);
    if (fault->code == FM_ERROR_USAGE && (status == 403 || status == 404 || status == 410))
        fm_log_warn("%s. The workflow's permissions need the line `%s`. %s", fault->message,
                    channel->permission, channel->other_remedy);
    else
        fm_log_warn("%s", fault->message);
    return false;
}

/* Asks GitHub, since the artifact may claim anything. Leaves `pull` at 0 where none matches. */
static bool find_relayed_pull(FmGitHub *github, FmWorkflow *workflow, GError **error)
{
    if (!workflow->head_commit || !workflow->head_repository || !workflow->head_branch) {
        fm_log_warn("nothing is published: the run that made the report was not a pull request's");
        return true;
    }
    g_autofree char *owner = g_strdelimit(g_strdup(workflow->head_repository), "/", '\0');
    g_autofree char *head = g_strconcat(owner, ":", workflow->head_branch, NULL);
    g_autofree char *escaped = g_uri_escape_string(head, NULL, FALSE);
    g_autofree char *path = g_strconcat("/pulls?state=open&head=", escaped, NULL);
    g_autoptr(cJSON) pulls = fm_github_list(github, path, error);
    const cJSON *pull;
    cJSON_ArrayForEach(pull, pulls) {
        const cJSON *tip = fm_json_member(pull, "head");
        const char *repository = fm_json_string(fm_json_member(tip, "repo"), "full_name");
        if (g_strcmp0(fm_json_string(tip, "sha"), workflow->head_commit) == 0 &&
            g_strcmp0(repository, workflow->head_repository) == 0) {
            workflow->pull = fm_json_integer(pull, "number");
            return true;
        }
    }
    if (pulls)
        fm_log_warn("nothing is published: no open pull request is at %.10s, the commit of the run "
                    "that made the report",
                    workflow->head_commit);
    g_prefix_error(error, "could not look up the pull request, which needs the permission "
                          "`pull-requests: write`: ");
    return pulls != NULL;
}

static int count_withheld(const FmReport *report, bool only_open)
{
    int count = 0;
    FM_EACH(const FmFinding, finding, report->findings)
        count += finding->withheld && (!only_open || fm_finding_is_open(finding));
    return count;
}

/* A repository is public unless it is known not to be. */
static bool is_public(const FmOptions *options, const FmWorkflow *workflow, FmGitHub *github)
{
    const char *visibility = options->visibility ? options->visibility : workflow->visibility;
    if (visibility)
        return g_str_equal(visibility, "public");
    g_autoptr(cJSON) repository = github ? fm_github_call(github, "GET", "", NULL, NULL) : NULL;
    return !fm_json_bool(repository, "private");
}

/* The run may not have known where its report would go. Returns whether more is withheld now. */
static bool apply_disclosure_rule(FmReport *report, bool is_public)
{
    if (!is_public) {
        FM_EACH(FmFinding, finding, report->findings)
            finding->withheld = fm_output_is_redacted(finding);
        return false;
    }
    if (count_withheld(report, false) > 0)
        return false;
    fm_disclosure_apply(report);
    return count_withheld(report, false) > 0;
}

static bool write_artifact(const FmReport *report, const FmOptions *options, bool withholds_more,
                           GError **error)
{
    g_autofree char *artifact = g_canonicalize_filename(options->artifact, NULL);
    g_autofree char *out = g_canonicalize_filename(options->out, NULL);
    if (g_str_equal(artifact, out) || fm_path_below(artifact, out) || fm_path_below(out, artifact))
        return fm_fail(error, FM_ERROR_USAGE, "--artifact must be a folder apart from --out");
    if (!withholds_more)
        return fm_output_publish_copy(options->out, options->artifact, error);
    g_autoptr(FmReport) redacted = fm_output_redact(report);
    return fm_output_write(redacted, NULL, options->artifact, error);
}

/* Returns whether code scanning got the report. */
static bool send_to_channels(FmPublication *publication, const FmOptions *options, GError **failure)
{
    const FmWorkflow *workflow = publication->workflow;
    bool is_default =
        publication->report->run.default_branch && fm_workflow_on_default_branch(workflow);
    if (is_default && !options->no_sarif)
        fm_channel_read_alerts(publication);
    /* Issues come first, since one that was closed as not planned dismisses its alert. */
    if (is_default && !options->no_issues && !publication->report->run.shard &&
        send_to(&issues, publication, failure))
        send_to(&handover, publication, failure);
    bool delivered =
        !options->no_sarif && !workflow->is_queued && send_to(&scanning, publication, failure);
    if (!options->no_comment && workflow->pull && send_to(&comment, publication, failure))
        send_to(&suggestions, publication, failure);
    return delivered;
}

static void use_api(FmPublication *publication, FmWorkflow *workflow, const FmOptions *options,
                    GError **failure)
{
    const FmRun *run = &publication->report->run;
    bool needs_alerts = run->default_branch && count_withheld(publication->report, true) > 0;
    if (run->aborted) {
        fm_log_info("this run has no results, so alerts, issues and comments stay as they are");
    } else if (run->shard && !(needs_alerts && options->bundles)) {
        fm_log_info("this is the report of one shard; only the merge of all goes to GitHub's API");
    } else if (workflow->read_only) {
        fm_log_info("the token of this pull request cannot write, so its results are in the job "
                    "summary and the annotations");
    } else if (workflow->trigger == FM_TRIGGER_RELAY) {
        if (publication->github && find_relayed_pull(publication->github, workflow, failure) &&
            workflow->pull)
            send_to_channels(publication, options, failure);
    } else if ((!publication->github || !send_to_channels(publication, options, failure)) &&
               needs_alerts) {
        fm_log_warn(
            "a withheld finding did not reach code scanning, which shows its place and, without a "
            "state-key, is all that "
            "remembers it. That needs SARIF upload and the permission `security-events: write`");
    }
}

bool fm_publish(const FmOptions *options, GError **error)
{
    if (options->category &&
        !g_regex_match_simple("^\\w[\\w.-]{0,63}\\z", options->category, G_REGEX_RAW, 0))
        return fm_fail(error, FM_ERROR_USAGE,
                       "--category takes up to 64 letters, digits, '_', '.' and '-'");
    g_autoptr(FmWorkflow) workflow = fm_workflow_read(error);
    if (!workflow)
        return false;
    if (!workflow->repository && !options->artifact && !options->bundles)
        return fm_fail(error, FM_ERROR_USAGE,
                       "GITHUB_REPOSITORY is not set. Publish from a GitHub workflow, or pass "
                       "--artifact DIR for a redacted copy of the report alone");
    g_autoptr(FmReport) report = fm_output_read(options->out, error);
    if (!report)
        return false;
    g_autoptr(GError) unset = NULL;
    g_autoptr(FmGitHub) github = fm_github_new(workflow, &unset);
    bool wants_api = !options->no_sarif || !options->no_comment || !options->no_issues;
    if (!github && workflow->repository && wants_api && !workflow->read_only)
        fm_log_warn("%s, so nothing goes to code scanning, issues or comments", unset->message);

    bool withholds = !options->disclose && is_public(options, workflow, github);
    bool withholds_more = apply_disclosure_rule(report, withholds);
    if (options->artifact && !write_artifact(report, options, withholds_more, error))
        return false;
    fm_disclosure_rename(report);
    g_autofree char *blob_url =
        workflow->repository_url && fm_workflow_is_commit(report->run.commit)
            ? g_strconcat(workflow->repository_url, "/blob/", report->run.commit, NULL)
            : NULL;
    FmPublication publication = {github,     workflow, report, options->category,
                                 {blob_url}, withholds};
    g_autoptr(GError) failure = NULL;
    if (options->bundles && !report->run.aborted && workflow->trigger != FM_TRIGGER_RELAY)
        fm_bundles_write(&publication, options, &failure);
    if (!workflow->repository)
        return !failure || fm_fail(error, FM_ERROR_FAILED, "%s", failure->message);
    fm_page_set_outputs(report);
    use_api(&publication, workflow, options, &failure);
    g_clear_pointer(&publication.alerts, g_ptr_array_unref);

    if (!options->no_annotations && workflow->trigger != FM_TRIGGER_RELAY)
        fm_page_annotate(report);
    if (!options->no_annotations)
        fm_runner_annotate_warnings();
    if (!options->no_summary)
        fm_page_summarise(report, publication.markdown);
    return !failure || fm_fail(error, FM_ERROR_FAILED, "%s", failure->message);
}
