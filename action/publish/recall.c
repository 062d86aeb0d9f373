#include "publish/recall.h"

#include "base/log.h"
#include "oracle/verdict.h"
#include "publish/tracker.h"
#include "report/bundle.h"

#define DISMISSED "private/dismissed/"

static void note_dismissals(FmStore *store, const GPtrArray *issues)
{
    g_autoptr(GPtrArray) noted = fm_store_note_keys(store, DISMISSED);
    FM_EACH(const char, key, noted) {
        const FmIssue *issue = fm_tracker_find(issues, key + strlen(DISMISSED));
        if (issue && !issue->declined)
            fm_store_set_note(store, key, NULL);
    }
    FM_EACH(const FmIssue, issue, issues) {
        g_autofree char *key = g_strconcat(DISMISSED, issue->finding, NULL);
        g_autofree char *reason = fm_tracker_dismissal(issue);
        if (issue->declined)
            fm_store_set_note(store, key, reason);
    }
}

/* Adds to `lost` the finding whose reproducing command stands in `text`, unless it is `known`. */
static void recover(const char *text, const GPtrArray *known, GPtrArray *lost)
{
    g_autoptr(GRegex) command = g_regex_new("^echo ([A-Za-z0-9+/=]++) > \\S+\\.bundle\\s",
                                            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(command, text, 0, &match))
        return;
    char *encoded = g_match_info_fetch(match, 1);
    g_autoptr(GBytes) bundle = g_bytes_new_take(encoded, strlen(encoded));
    g_autoptr(FmFinding) finding = fm_bundle_parse(bundle, NULL);
    if (!finding || fm_finding_find(known, finding->id) || fm_finding_find(lost, finding->id))
        return;
    /* The run's first replay gives it back its stack and its verdict. */
    finding->status = FM_STATUS_KNOWN;
    finding->reported = true;
    fm_verdict_apply(finding);
    fm_text_set(&finding->crash.id, finding->id);
    g_ptr_array_add(lost, g_steal_pointer(&finding));
}

/* A withheld finding has its reproducer nowhere else. */
static void recover_from_alerts(FmGitHub *github, const char *category, const GPtrArray *known,
                                GPtrArray *lost)
{
    g_autoptr(cJSON) alerts =
        fm_github_list(github, "/code-scanning/alerts?state=open&tool_name=fuzzmend", NULL);
    g_autofree char *ours = g_build_path("/", "fuzzmend", category, NULL);
    const cJSON *alert;
    cJSON_ArrayForEach(alert, alerts) {
        const cJSON *instance = fm_json_member(alert, "most_recent_instance");
        if (g_strcmp0(fm_json_string(instance, "category"), ours) == 0)
            recover(fm_json_string(fm_json_member(instance, "message"), "text"), known, lost);
    }
}

static bool recover_lost(FmStore *store, FmGitHub *github, const GPtrArray *issues,
                         const char *category, GError **error)
{
    g_autoptr(GPtrArray) known = fm_store_default_findings(store, error);
    if (!known)
        return false;
    g_autoptr(GPtrArray) lost = fm_finding_list_new();
    bool looks_incomplete = known->len == 0;
    FM_EACH(const FmIssue, issue, issues) {
        if (issue->closed_at || !g_str_equal(issue->category, fm_tracker_category(category)) ||
            fm_finding_find(known, issue->finding))
            continue;
        looks_incomplete = true;
        recover(issue->text, known, lost);
    }
    if (looks_incomplete)
        recover_from_alerts(github, category, known, lost);

    fm_store_use_change(store, NULL);
    FM_EACH(const FmFinding, finding, lost) {
        if (!fm_store_save_finding(store, finding, error))
            return false;
    }
    if (lost->len > 0)
        fm_log_info("took back %u finding%s from open issues and alerts", lost->len,
                    lost->len == 1 ? "" : "s");
    return true;
}

bool fm_recall(FmStore *store, const char *category, GError **error)
{
    g_autoptr(FmWorkflow) workflow = fm_workflow_read(error);
    g_autoptr(FmGitHub) github = workflow ? fm_github_new(workflow, error) : NULL;
    if (!github)
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GPtrArray) issues = fm_tracker_issues(github, &fault);
    if (!issues && fault->code != FM_ERROR_USAGE)
        return fm_fail(error, FM_ERROR_FAILED, "could not read the issues: %s", fault->message);
    if (!issues) {
        /* Whoever does without issues is told by publish, if at all. */
        fm_log_info("could not read the issues: %s", fault->message);
        issues = fm_issue_list_new();
    }
    note_dismissals(store, issues);
    return !fm_workflow_on_default_branch(workflow) ||
           recover_lost(store, github, issues, category, error);
}
