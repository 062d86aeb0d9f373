#include "publish/alerts.h"

#include "base/file.h"
#include "oracle/verdict.h"
#include "report/sarif.h"
#include "triage/kind.h"

FM_DEFINE_RECORD(FmAlert, fm_alert, FM_FIELD(FmAlert, number, INT64),
                 FM_FIELD_OF(FmAlert, finding, STRUCT, &fm_finding_type),
                 FM_FIELD(FmAlert, text, STRING), FM_FIELD(FmAlert, commit, STRING),
                 FM_FIELD(FmAlert, dismissal, STRING));

/* A rule's id is KIND/SEVERITY, and its level tells the verdicts of one kind apart. */
static void read_rule(FmFinding *finding, const cJSON *rule)
{
    g_auto(GStrv) parts = g_strsplit(fm_json_string(rule, "id") ?: "crash", "/", 2);
    const char *level = fm_json_string(rule, "severity");
    finding->crash.type = g_strdup(parts[0] ?: "crash");
    FmVerdict harm = fm_kind_harm(&finding->crash);
    bool is_by_kind = harm == FM_VERDICT_ASSERTION_FAILURE || harm == FM_VERDICT_OOM ||
                      harm == FM_VERDICT_TIMEOUT || harm == FM_VERDICT_WRONG_RESULT;
    finding->verdict = g_strcmp0(level, "note") == 0      ? FM_VERDICT_NEEDS_INVESTIGATION
                       : is_by_kind                       ? harm
                       : g_strcmp0(level, "warning") == 0 ? FM_VERDICT_LIBRARY_HARDENING
                                                          : FM_VERDICT_VULNERABILITY;
    finding->rule_verdict = finding->verdict;
    finding->verdict_reason =
        g_strdup("An earlier run gave this verdict, and only its alert is left.");
    finding->severity = MAX(parts[0] ? fm_record_parse_enum(fm_level_names, parts[1]) : 0, 0);
}

static FmAlert *read_alert(FmGitHub *github, const cJSON *item, const cJSON *instance)
{
    const char *text = fm_json_string(fm_json_member(instance, "message"), "text");
    const cJSON *place = fm_json_member(instance, "location");
    const char *path = fm_json_string(place, "path"), *state = fm_json_string(item, "state");
    g_autoptr(FmFinding) finding = fm_sarif_read_reference(text);
    if (!finding || !path || !fm_path_is_confined(path))
        return NULL;
    read_rule(finding, fm_json_member(item, "rule"));
    finding->location = (FmFrame){.path = g_strdup(path),
                                  .line = (int)fm_json_integer(place, "start_line"),
                                  .column = (int)fm_json_integer(place, "start_column"),
                                  .owner = FM_OWNER_PROJECT};
    g_ptr_array_add(finding->crash.stack, fm_frame_copy(&finding->location));
    finding->crash.id = finding->crash.id ?: g_strdup(finding->id);
    finding->alias = finding->alias ?: fm_finding_new_alias();
    bool is_fixed = g_strcmp0(state, "fixed") == 0 ||
                    g_strcmp0(fm_json_string(instance, "state"), "fixed") == 0;
    finding->status = is_fixed ? FM_STATUS_FIXED : FM_STATUS_KNOWN;
    finding->reported = true;
    finding->recalled = true;

    FmAlert *alert = fm_alert_new();
    fm_record_assign(&fm_finding_type, &alert->finding, finding);
    alert->number = fm_json_integer(item, "number");
    alert->text = g_strdup(text);
    alert->commit = g_strdup(fm_json_string(instance, "commit_sha"));
    if (g_strcmp0(state, "dismissed") == 0 &&
        fm_github_is_maintainer(github, fm_json_member(item, "dismissed_by")))
        alert->dismissal =
            g_strdup_printf(FM_ALERT_DISMISSAL "%" G_GINT64_FORMAT " was dismissed as \"%.40s\"",
                            alert->number, fm_json_string(item, "dismissed_reason") ?: "no reason");
    return alert;
}

GPtrArray *fm_alert_read_all(FmGitHub *github, const char *category, GError **error)
{
    g_autoptr(cJSON) items =
        fm_github_list(github, "/code-scanning/alerts?tool_name=fuzzmend", error);
    /* So GitHub says that nothing was ever uploaded. */
    if (!items && fm_github_status(github) != 404)
        return NULL;
    g_clear_error(error);
    GPtrArray *alerts = fm_alert_list_new();
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *ours = g_build_path("/", "fuzzmend", category, NULL);
    const cJSON *item;
    cJSON_ArrayForEach(item, items) {
        const cJSON *instance = fm_json_member(item, "most_recent_instance");
        g_autoptr(FmAlert) alert = g_strcmp0(fm_json_string(instance, "category"), ours) == 0
                                       ? read_alert(github, item, instance)
                                       : NULL;
        FmAlert *other = alert ? g_hash_table_lookup(by_id, alert->finding.id) : NULL;
        if (!alert || (other && (other->finding.status != FM_STATUS_FIXED ||
                                 alert->finding.status == FM_STATUS_FIXED)))
            continue;
        g_ptr_array_remove(alerts, other);
        g_hash_table_insert(by_id, g_strdup(alert->finding.id), alert);
        g_ptr_array_add(alerts, g_steal_pointer(&alert));
    }
    return alerts;
}

FmFinding *fm_alert_find_finding(const FmAlert *alert, const GPtrArray *findings)
{
    FmFinding *nearest = NULL;
    FM_EACH(FmFinding, finding, findings) {
        if (g_strcmp0(finding->private_id ?: finding->id, alert->finding.id) == 0 ||
            g_str_equal(finding->id, alert->finding.alias))
            return finding;
        if (fm_strings_contain(finding->other_ids, alert->finding.id))
            nearest = finding;
    }
    return nearest;
}
