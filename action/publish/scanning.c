#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "base/limits.h"
#include "base/log.h"
#include "oracle/disclosure.h"
#include "publish/alerts.h"
#include "publish/channel.h"
#include "report/output.h"
#include "report/sarif.h"

#define GZIPPED_LIMIT ((gsize)10 * 1000 * 1000)
#define LONGEST_PAUSE 8.0
/* An upload is unknown for a moment after it was accepted. */
#define PATIENCE_WITH_NOT_FOUND 5

static char *gzip_and_encode(const char *text, GError **error)
{
    g_autofree guchar *gzipped = g_malloc(GZIPPED_LIMIT);
    size_t size = 0;
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_set_format_raw(writer);
    archive_write_add_filter_gzip(writer);
    bool fits = archive_write_open_memory(writer, gzipped, GZIPPED_LIMIT, &size) == ARCHIVE_OK &&
                archive_write_header(writer, entry) == ARCHIVE_OK &&
                archive_write_data(writer, text, strlen(text)) >= 0 &&
                archive_write_close(writer) == ARCHIVE_OK;
    archive_entry_free(entry);
    archive_write_free(writer);
    if (!fits) {
        fm_fail(error, FM_ERROR_USAGE, "the SARIF file is past GitHub's limit of 10 MB, gzipped");
        return NULL;
    }
    return g_base64_encode(gzipped, size);
}

static bool is_later_commit(const FmPublication *publication, const char *commit)
{
    const char *ours = publication->workflow->commit;
    if (!fm_workflow_is_commit(commit) || !fm_workflow_is_commit(ours) || g_str_equal(commit, ours))
        return false;
    g_autofree char *path = g_strconcat("/compare/", ours, "...", commit, "?per_page=1", NULL);
    g_autoptr(cJSON) comparison = fm_github_call(publication->github, "GET", path, NULL, NULL);
    return g_strcmp0(fm_json_string(comparison, "status"), "ahead") == 0;
}

void fm_channel_read_alerts(FmPublication *publication)
{
    GPtrArray *findings = publication->report->findings;
    publication->alerts = fm_alert_read_all(publication->github, publication->category, NULL);
    for (guint i = 0; publication->alerts && i < publication->alerts->len; i++) {
        const FmAlert *alert = publication->alerts->pdata[i];
        FmFinding *finding = fm_alert_find_finding(alert, findings);
        if (!finding || alert->finding.status == FM_STATUS_FIXED)
            continue;
        if (alert->dismissal && fm_finding_is_open(finding)) {
            finding->status = FM_STATUS_DISMISSED;
            fm_text_set(&finding->dismissal, alert->dismissal);
        } else if (!fm_finding_is_open(finding) && is_later_commit(publication, alert->commit)) {
            g_ptr_array_remove(findings, finding);
        }
    }
}

/* Whether an alert must be sent again as it is, since an upload closes all that it omits. */
static bool is_carried_over(const FmAlert *alert, const FmFinding *finding)
{
    bool is_fixed = alert->finding.status == FM_STATUS_FIXED;
    if (!finding)
        return !is_fixed;
    if (finding->status == FM_STATUS_DISMISSED)
        return alert->dismissal && !is_fixed;
    return fm_finding_is_open(finding) &&
           (fm_output_is_redacted(finding) || (finding->recalled && !finding->input));
}

static char *render(const FmPublication *publication)
{
    FmReport shown = *publication->report;
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    g_autoptr(GPtrArray) carried = fm_finding_list_new();
    /* A shard speaks only for what its merge cannot see. */
    FM_EACH(FmFinding, finding, shown.findings) {
        if (!shown.run.shard || (finding->withheld && fm_finding_is_open(finding)))
            g_ptr_array_add(findings, finding);
    }
    for (guint i = 0; publication->alerts && i < publication->alerts->len; i++) {
        const FmAlert *alert = publication->alerts->pdata[i];
        FmFinding *finding = fm_alert_find_finding(alert, findings);
        if (!is_carried_over(alert, finding))
            continue;
        FmFinding *copy = fm_finding_copy(&alert->finding);
        copy->status = FM_STATUS_KNOWN;
        copy->withheld = finding ? finding->withheld
                                 : publication->is_public && fm_disclosure_withholds(copy, true);
        fm_text_set(&copy->alias,
                    finding && finding->alias ? finding->alias : alert->finding.alias);
        copy->analysis.root_cause = g_strdup(alert->text);
        g_ptr_array_remove(findings, finding);
        g_ptr_array_add(carried, copy);
    }
    g_ptr_array_extend(findings, carried, NULL, NULL);
    shown.findings = findings;
    shown.run.default_branch &= fm_workflow_on_default_branch(publication->workflow);
    return fm_sarif_render(&shown, publication->category);
}

static bool name_the_analysed_code(const FmPublication *publication, cJSON *upload, GError **error)
{
    const FmWorkflow *workflow = publication->workflow;
    /* Only under the pull_request event is GITHUB_REF the pull request's; elsewhere, the base's. */
    bool on_merge_ref = workflow->ref && g_str_has_prefix(workflow->ref, "refs/pull/");
    bool fuzzed_head = g_strcmp0(publication->report->run.commit, workflow->head_commit) == 0;
    bool use_head = workflow->pull && workflow->head_commit && (fuzzed_head || !on_merge_ref);
    g_autofree char *ref =
        use_head ? g_strdup_printf("refs/pull/%" G_GINT64_FORMAT "/head", workflow->pull)
                 : g_strdup(workflow->ref);
    const char *commit = use_head ? workflow->head_commit : workflow->commit;
    if (!ref || !commit)
        return fm_fail(error, FM_ERROR_USAGE, "GITHUB_REF and GITHUB_SHA must both be set");
    fm_json_add_string(upload, "commit_sha", commit);
    fm_json_add_string(upload, "ref", ref);
    return true;
}

static bool await_processing(FmGitHub *github, const char *id, GError **error)
{
    FmDeadline deadline = fm_github_restart_clock(github);
    g_autofree char *escaped = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *path = g_strconcat("/code-scanning/sarifs/", escaped, NULL);
    double pause = 0.125;
    for (int polls = 1;; polls++) {
        g_autoptr(GError) fault = NULL;
        g_autoptr(cJSON) reply = fm_github_call(github, "GET", path, NULL, &fault);
        if (!reply && (fm_github_status(github) != 404 || polls > PATIENCE_WITH_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
        const char *status = fm_json_string(reply, "processing_status");
        if (g_strcmp0(status, "complete") == 0)
            return true;
        if (g_strcmp0(status, "failed") == 0) {
            const cJSON *first = cJSON_GetArrayItem(fm_json_member(reply, "errors"), 0);
            return fm_fail(error, FM_ERROR_USAGE,
                           "GitHub could not process the SARIF file (%.300s)",
                           cJSON_IsString(first) ? first->valuestring : "it gave no reason");
        }
        pause = MIN(2 * pause, LONGEST_PAUSE);
        if (!fm_deadline_sleep(deadline, pause))
            return fm_fail(error, FM_ERROR_USAGE, "GitHub has not processed the SARIF file yet");
    }
}

bool fm_channel_scanning(const FmPublication *publication, GError **error)
{
    g_autoptr(cJSON) upload = cJSON_CreateObject();
    if (!name_the_analysed_code(publication, upload, error))
        return false;
    g_autofree char *sarif = render(publication);
    g_autofree char *encoded = gzip_and_encode(sarif, error);
    if (!encoded)
        return false;
    fm_json_add_string(upload, "sarif", encoded);
    fm_json_add_string(upload, "tool_name", "fuzzmend");
    g_autoptr(cJSON) receipt =
        fm_github_call(publication->github, "POST", "/code-scanning/sarifs", upload, error);
    if (!receipt)
        return false;
    const char *id = fm_json_string(receipt, "id");
    if (!id)
        return fm_fail(error, FM_ERROR_FAILED, "GitHub's receipt for the SARIF file has no id");
    if (!await_processing(publication->github, id, error))
        return false;
    fm_log_info("code scanning has processed the SARIF file");
    return true;
}
