#include "base/log.h"
#include "publish/alerts.h"
#include "publish/channel.h"
#include "publish/issue_list.h"
#include "report/output.h"
#include "report/phrase.h"

#define NEW_ISSUES_LIMIT 10
#define FINDING_LIMIT 60000
#define NO_PATCH "none"
#define HOW_TO_DISMISS "Close this issue as not planned to dismiss the finding."

/* The issue as it would be opened today. */
static FmIssue *describe(const FmPublication *publication, const FmFinding *finding)
{
    FmMarkdownOptions options = publication->markdown;
    options.limit = FINDING_LIMIT;
    g_autofree char *details = g_strchomp(fm_markdown_finding(finding, &options));
    g_autofree char *footer = fm_channel_footer(publication);
    bool shows_patch = !finding->withheld && finding->patch && finding->patch->diff;

    FmIssue *issue = fm_issue_new();
    issue->text = g_strdup_printf("%s\n\nfuzzmend closes this issue when the crash is fixed. "
                                  "%s\n\n%s",
                                  details, HOW_TO_DISMISS, footer);
    issue->finding = g_strdup(finding->id);
    issue->verdict =
        g_strdup(finding->withheld ? FM_TRACKER_WITHHELD : fm_verdict_names[finding->verdict]);
    issue->patch = shows_patch
                       ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, finding->patch->diff, -1)
                       : g_strdup(NO_PATCH);
    issue->category = g_strdup(fm_issue_list_category(publication->category));
    return issue;
}

static cJSON *request_with_body(const FmIssue *issue)
{
    cJSON *request = cJSON_CreateObject();
    g_autofree char *body = fm_issue_list_body(issue);
    fm_json_add_string(request, "body", body);
    return request;
}

static void add_title(cJSON *request, const FmFinding *finding)
{
    g_autofree char *title = fm_phrase_title(finding, false);
    fm_json_add_string(request, "title", title);
}

static bool open_issue(const FmPublication *publication, const FmFinding *finding, GError **error)
{
    g_autoptr(FmIssue) issue = describe(publication, finding);
    g_autoptr(cJSON) request = request_with_body(issue);
    add_title(request, finding);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(request, "labels"),
                         cJSON_CreateString(FM_TRACKER_LABEL));
    g_autofree char *listing = fm_issue_list_listing(publication->github);
    if (!fm_github_create(publication->github, "/issues", request, listing, error))
        return false;
    fm_log_info("opened an issue for finding %s", finding->id);
    return true;
}

/* The edit comes first: its marker keeps a later run from making the same remark again. */
static bool edit_and_remark(const FmPublication *publication, const FmIssue *issue,
                            const cJSON *request, const char *remark, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" G_GINT64_FORMAT, issue->number);
    g_autoptr(cJSON) edited = fm_github_call(publication->github, "PATCH", path, request, error);
    if (!edited)
        return false;
    fm_log_info("updated issue #%" G_GINT64_FORMAT " for finding %s", issue->number,
                issue->finding);
    if (!*remark)
        return true;
    g_autofree char *footer = fm_channel_footer(publication);
    g_autofree char *text = g_strconcat(remark, footer, NULL);
    g_autofree char *marked = fm_github_mark("remark", issue->finding, text);
    return fm_github_comment(publication->github, issue->number, marked, error);
}

/* Why the finding needs no open issue, or NULL where it does. */
static char *reason_to_close(const FmFinding *finding)
{
    if (finding->status == FM_STATUS_FIXED)
        return g_strdup(finding->recalled && !finding->input
                            ? "Fixed: its function has changed, and fuzzing no longer finds it.\n\n"
                            : "Fixed: its inputs no longer crash.\n\n");
    if (finding->status == FM_STATUS_DISMISSED) {
        g_autofree char *reason = fm_markdown_text(finding->withheld ? NULL : finding->dismissal);
        return g_strdup_printf("The finding was dismissed%s%s\n\n", *reason ? ": " : ".", reason);
    }
    if (finding->verdict == FM_VERDICT_DUPLICATE) {
        g_autofree char *other = fm_markdown_text(finding->duplicate_of);
        return g_strdup_printf("This has the same cause as finding %s.\n\n", other);
    }
    if (finding->verdict == FM_VERDICT_HARNESS_BUG)
        return g_strdup("This is a mistake of the harness, not a bug in the project.\n\n");
    return NULL;
}

static bool close_issue(const FmPublication *publication, FmIssue *issue, const FmFinding *finding,
                        const char *reason, GError **error)
{
    /* In each of these cases a person has reopened the issue, and has the last word. */
    g_autofree char *by_this_issue = fm_issue_list_dismissal(issue);
    if (issue->stance != FM_STANCE_OPEN || g_strcmp0(finding->dismissal, by_this_issue) == 0)
        return true;
    bool fixed = finding->status == FM_STATUS_FIXED;
    issue->stance = fixed ? FM_STANCE_FIXED : FM_STANCE_DISMISSED;
    g_autoptr(cJSON) request = request_with_body(issue);
    fm_json_add_string(request, "state", "closed");
    fm_json_add_string(request, "state_reason", fixed ? "completed" : "not_planned");
    return edit_and_remark(publication, issue, request, reason, error);
}

/* A run knows nothing of a fix that was made after it began. */
static bool closed_during_run(const FmIssue *issue, const FmRun *run)
{
    g_autoptr(GDateTime) closed = g_date_time_new_from_iso8601(issue->closed_at, NULL);
    g_autoptr(GDateTime) started =
        g_date_time_new_from_iso8601(run->started ? run->started : "", NULL);
    return closed && started && g_date_time_compare(closed, started) > 0;
}

static void remark_on_changes(GString *remark, const FmIssue *before, const FmIssue *now,
                              const FmFinding *finding)
{
    if (before->closed_at && before->stance == FM_STANCE_OPEN)
        g_string_append(remark, "This still crashes. " HOW_TO_DISMISS "\n\n");
    else if (before->closed_at && before->stance == FM_STANCE_FIXED)
        g_string_append(remark, "Regressed: this crashes again.\n\n");
    else if (before->closed_at)
        g_string_append(remark, "The finding is no longer dismissed.\n\n");
    if (finding->withheld || g_str_equal(before->verdict, FM_TRACKER_WITHHELD))
        return;
    if (!g_str_equal(before->verdict, now->verdict))
        g_string_append_printf(remark, "The verdict is now `%s`.\n\n", now->verdict);
    if (!g_str_equal(before->patch, now->patch) && !g_str_equal(now->patch, NO_PATCH))
        g_string_append(remark, "There is a new patch in the description above, with the checks "
                                "that it passed. Review required.\n\n");
}

static bool refresh_issue(const FmPublication *publication, const FmIssue *issue,
                          const FmFinding *finding, GError **error)
{
    if (issue->closed_at && finding->status != FM_STATUS_REGRESSED &&
        closed_during_run(issue, &publication->report->run))
        return true;
    /* What is left in an alert says less than the issue does. */
    if (finding->recalled && !finding->input && !finding->withheld && !issue->closed_at)
        return true;
    g_autoptr(FmIssue) now = describe(publication, finding);
    /* A run that has no patch, as after a lost cache, does not take away the one that is there. */
    bool same_patch = g_str_equal(issue->patch, now->patch) || g_str_equal(now->patch, NO_PATCH);
    if (!issue->closed_at && issue->stance == FM_STANCE_OPEN && same_patch &&
        g_str_equal(issue->verdict, now->verdict) && g_str_equal(issue->finding, now->finding))
        return true;

    g_autoptr(cJSON) request = request_with_body(now);
    if (finding->withheld != g_str_equal(issue->verdict, FM_TRACKER_WITHHELD) ||
        !g_str_equal(issue->finding, now->finding))
        add_title(request, finding);
    if (issue->closed_at) {
        fm_json_add_string(request, "state", "open");
        fm_json_add_string(request, "state_reason", "reopened");
    }
    g_autoptr(GString) remark = g_string_new(NULL);
    remark_on_changes(remark, issue, now, finding);
    return edit_and_remark(publication, issue, request, remark->str, error);
}

static bool follow_finding(const FmPublication *publication, FmIssue *issue,
                           const FmFinding *finding, GError **error)
{
    if (issue->declined ||
        !g_str_equal(issue->category, fm_issue_list_category(publication->category)))
        return true;
    g_autofree char *reason = reason_to_close(finding);
    if (!reason)
        return refresh_issue(publication, issue, finding, error);
    return issue->closed_at || close_issue(publication, issue, finding, reason, error);
}

static void dismiss_declined(FmReport *report, const GPtrArray *issues)
{
    FM_EACH(FmFinding, finding, report->findings) {
        const FmIssue *issue = fm_issue_list_find_for(issues, finding);
        if (!issue || !issue->declined || !fm_finding_is_open(finding))
            continue;
        finding->status = FM_STATUS_DISMISSED;
        g_free(finding->dismissal);
        finding->dismissal = fm_issue_list_dismissal(issue);
    }
}

/*
 * Whether a withheld finding may have an issue under another alias. Each run that has neither a key
 * nor alerts draws a new one, and so does each shard without a key.
 */
static bool may_have_issue(const FmPublication *publication, const GPtrArray *issues,
                           const FmFinding *finding)
{
    if (publication->alerts && fm_output_is_redacted(finding) && publication->alerts->len > 0) {
        FM_EACH(const FmAlert, alert, publication->alerts) {
            if (g_str_equal(alert->finding.alias, finding->id))
                return false;
        }
        return true;
    }
    FM_EACH(const FmIssue, issue, issues) {
        if (finding->withheld && !publication->alerts && !issue->closed_at &&
            g_str_equal(issue->verdict, FM_TRACKER_WITHHELD) &&
            g_str_equal(issue->category, fm_issue_list_category(publication->category)) &&
            !fm_finding_find(publication->report->findings, issue->finding))
            return true;
    }
    return false;
}

bool fm_channel_issues(const FmPublication *publication, GError **error)
{
    FmReport *report = publication->report;
    if (report->findings->len == 0)
        return true;
    g_autoptr(GPtrArray) issues = fm_issue_list_issues(publication->github, error);
    if (!issues)
        return false;
    dismiss_declined(report, issues);

    int wanted = 0;
    FM_EACH(const FmFinding, finding, report->findings) {
        FmIssue *issue = fm_issue_list_find_for(issues, finding);
        if (issue && !follow_finding(publication, issue, finding, error))
            return false;
        bool deserves_one =
            !issue && fm_finding_is_open(finding) &&
            !may_have_issue(publication, issues, finding) &&
            fm_strings_contain(report->run.fail_verdicts, fm_verdict_names[finding->verdict]);
        if (deserves_one && ++wanted <= NEW_ISSUES_LIMIT &&
            !open_issue(publication, finding, error))
            return false;
    }
    if (wanted > NEW_ISSUES_LIMIT)
        fm_log_warn("a run opens at most %d issues; %d more will be opened by later runs",
                    NEW_ISSUES_LIMIT, wanted - NEW_ISSUES_LIMIT);
    return true;
}
