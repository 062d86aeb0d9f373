#include "publish/recall.h"

#include "base/log.h"
#include "crypto/age.h"
#include "oracle/verdict.h"
#include "publish/alerts.h"
#include "publish/bundles.h"
#include "publish/issue_list.h"
#include "report/bundle.h"

#define NOTE_COLLECTED "publish/collected"
#define MOST_COLLECTED 10

typedef struct {
    FmStore *store;
    FmGitHub *github;
    const FmWorkflow *workflow;
    const char *category;
    GPtrArray *issues;
    GPtrArray *alerts;
    GPtrArray *known; /* the default branch's findings */
    GPtrArray *lost;  /* those that the state lacks, or lacks the input of */
} Recall;

/* An issue's reason and an alert's start differently, so that each takes back only its own. */
static void note_dismissal(FmStore *store, const char *id, const char *reason, const char *kind)
{
    g_autofree char *key = g_strconcat(FM_NOTE_DISMISSED, id, NULL);
    g_autofree char *noted = fm_store_note(store, key);
    if (reason ? !noted : noted && g_str_has_prefix(noted, kind))
        fm_store_set_note(store, key, reason);
}

static void note_dismissals(const Recall *recall)
{
    FM_EACH(const FmIssue, issue, recall->issues) {
        g_autofree char *reason = issue->declined ? fm_issue_list_dismissal(issue) : NULL;
        if (fm_issue_list_is_about_finding(issue, recall->category))
            note_dismissal(recall->store, issue->finding, reason, "issue ");
    }
    FM_EACH(const FmAlert, alert, recall->alerts)
        note_dismissal(recall->store, alert->finding.id, alert->dismissal, FM_ALERT_DISMISSAL);
}

static FmFinding *find(const GPtrArray *findings, const char *name)
{
    FM_EACH(FmFinding, finding, findings) {
        if (fm_finding_answers_to(finding, name))
            return finding;
    }
    return NULL;
}

/* The run's first replay gives the finding back its stack and its verdict. */
static void take_bundle(Recall *recall, GBytes *content)
{
    g_autoptr(GBytes) plain =
        fm_age_is_encrypted(content) ? NULL : fm_bundle_decrypt(content, NULL, NULL);
    g_autoptr(FmFinding) finding = plain ? fm_bundle_parse(plain, NULL) : NULL;
    FmFinding *outline = finding ? find(recall->lost, finding->id) : NULL;
    if (outline && !outline->input) {
        outline->input = g_bytes_ref(finding->input);
        fm_record_assign(&fm_harness_type, &outline->harness, &finding->harness);
        fm_text_set(&outline->location.function, finding->location.function);
    } else if (finding && !outline && !find(recall->known, finding->id)) {
        finding->status = FM_STATUS_KNOWN;
        finding->reported = true;
        finding->recalled = true;
        finding->alias = finding->alias ?: fm_finding_new_alias();
        fm_verdict_apply(finding);
        fm_text_set(&finding->crash.id, finding->id);
        g_ptr_array_add(recall->lost, g_steal_pointer(&finding));
    }
}

/* From the reproducing command in an issue's or an alert's text, whose spaces GitHub may change. */
static void take_command(Recall *recall, const char *text)
{
    g_autoptr(GRegex) command =
        g_regex_new("\\becho\\s+([A-Za-z0-9+/=]++)\\s+>\\s+\\S+\\.bundle\\b", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(command, text, 0, &match))
        return;
    char *encoded = g_match_info_fetch(match, 1);
    g_autoptr(GBytes) bundle = g_bytes_new_take(encoded, strlen(encoded));
    take_bundle(recall, bundle);
}

static void find_lost(Recall *recall)
{
    FM_EACH(const FmFinding, finding, recall->known) {
        if (!finding->input && fm_finding_is_open(finding))
            g_ptr_array_add(recall->lost, fm_finding_copy(finding));
    }
    FM_EACH(const FmAlert, alert, recall->alerts) {
        if (!fm_alert_find_finding(alert, recall->known))
            g_ptr_array_add(recall->lost, fm_finding_copy(&alert->finding));
        if (alert->finding.status != FM_STATUS_FIXED)
            take_command(recall, alert->text);
    }
    bool lacks_input = recall->known->len == 0;
    FM_EACH(const FmIssue, issue, recall->issues) {
        if (issue->closed_at || !fm_issue_list_is_about_finding(issue, recall->category) ||
            find(recall->known, issue->finding))
            continue;
        take_command(recall, issue->text);
        lacks_input |= !find(recall->lost, issue->finding);
    }
    FM_EACH(const FmFinding, finding, recall->lost)
        lacks_input |= !finding->input && fm_finding_is_open(finding);
    /* An artifact outlives the fix of its last finding. */
    bool remembers = recall->issues->len + recall->alerts->len > 0;
    g_autoptr(GHashTable) files =
        lacks_input && remembers
            ? fm_bundles_newest(recall->github, recall->workflow, recall->category)
            : NULL;
    g_autoptr(GList) names = files ? g_hash_table_get_keys(files) : NULL;
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *id = g_strndup(name->data, strcspn(name->data, "."));
        const FmIssue *issue = fm_issue_list_find(recall->issues, id);
        if (!issue || !issue->closed_at)
            take_bundle(recall, g_hash_table_lookup(files, name->data));
    }
}

static bool save_lost(const Recall *recall, GError **error)
{
    int open = 0;
    FM_EACH(const FmFinding, finding, recall->lost)
        open += fm_finding_is_open(finding);
    if (open > 0)
        fm_log_info("took back %d finding%s from issues, alerts and bundles", open,
                    open == 1 ? "" : "s");
    g_autofree char *change = fm_store_change(recall->store);
    fm_store_use_change(recall->store, NULL);
    bool saved = fm_store_save_findings(recall->store, recall->lost, error);
    fm_store_use_change(recall->store, change);
    return saved;
}

/* A stranger may have made the bundle, so only its input is taken, to be triaged as any crash. */
static bool collect_bundle(const Recall *recall, GBytes *content, GError **error)
{
    g_autoptr(GBytes) plain =
        fm_age_is_encrypted(content) ? NULL : fm_bundle_decrypt(content, NULL, NULL);
    g_autoptr(FmFinding) finding = plain ? fm_bundle_parse(plain, NULL) : NULL;
    if (!finding)
        return true;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, finding->input);
    fm_log_info("took a crashing input from the run of a change");
    return fm_store_add_pending(recall->store, finding->harness.name, inputs, error);
}

static bool collect(const Recall *recall, GError **error)
{
    g_autoptr(GPtrArray) artifacts = fm_bundles_list(recall->github, recall->category, NULL);
    g_autofree char *note = fm_store_note(recall->store, NOTE_COLLECTED);
    gint64 last = note ? g_ascii_strtoll(note, NULL, 10) : 0;
    int count = 0;
    for (guint i = artifacts ? artifacts->len : 0; i-- > 0 && count < MOST_COLLECTED;) {
        const FmArtifact *artifact = artifacts->pdata[i];
        if (artifact->id <= last || !fm_bundles_are_from_change(artifact, recall->workflow))
            continue;
        count++;
        g_autoptr(GError) fault = NULL;
        g_autoptr(GHashTable) files = fm_artifact_files(recall->github, artifact, &fault);
        if (!files && (fault->code != FM_ERROR_USAGE || fm_github_status(recall->github) == 403))
            return true;
        g_autoptr(GList) contents = files ? g_hash_table_get_values(files) : NULL;
        int taken = 0;
        for (const GList *content = contents; content && taken++ < MOST_COLLECTED;
             content = content->next) {
            if (!collect_bundle(recall, content->data, error))
                return false;
        }
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, artifact->id);
        fm_store_set_note(recall->store, NOTE_COLLECTED, id);
    }
    return true;
}

/* Whoever does without issues or alerts is told by publish, if at all. */
static bool is_excused(const char *what, const GError *fault, GError **error)
{
    if (fault && fault->code != FM_ERROR_USAGE)
        return fm_fail(error, FM_ERROR_FAILED, "could not read the %s: %s", what, fault->message);
    if (fault)
        fm_log_info("could not read the %s: %s", what, fault->message);
    return true;
}

bool fm_recall(FmStore *store, const char *category, GError **error)
{
    g_autoptr(FmWorkflow) workflow = fm_workflow_read(error);
    g_autoptr(FmGitHub) github = workflow ? fm_github_new(workflow, error) : NULL;
    if (!github)
        return false;
    g_autoptr(GError) no_issues = NULL;
    g_autoptr(GError) no_alerts = NULL;
    g_autoptr(GPtrArray) issues = fm_issue_list_issues(github, &no_issues) ?: fm_issue_list_new();
    if (!is_excused("issues", no_issues, error))
        return false;
    g_autoptr(GPtrArray) alerts =
        fm_alert_read_all(github, category, &no_alerts) ?: fm_alert_list_new();
    g_autoptr(GPtrArray) known =
        is_excused("alerts", no_alerts, error) ? fm_store_default_findings(store, error) : NULL;
    if (!known)
        return false;
    g_autoptr(GPtrArray) lost = fm_finding_list_new();
    Recall recall = {store, github, workflow, category, issues, alerts, known, lost};
    note_dismissals(&recall);
    find_lost(&recall);
    return save_lost(&recall, error) &&
           (!fm_workflow_on_default_branch(workflow) || collect(&recall, error));
}
