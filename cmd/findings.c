/* fuzzmend findings */
#include <stdio.h>

#include "base/log.h"
#include "cmd/command.h"
#include "config/file.h"
#include "state/store/store.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void print_table(const GPtrArray *findings)
{
    if (findings->len == 0) {
        fm_log_print("The state holds no finding.");
        return;
    }
    int width = (int)strlen(((const FmFinding *)findings->pdata[0])->id);
    fm_log_print("%-*s  %-9s  %-19s  %-8s  %-24s  %s", width, "ID", "STATUS", "VERDICT", "SEVERITY",
                 "TYPE", "WHERE");
    FM_EACH(const FmFinding, finding, findings) {
        const FmFrame *where = &finding->location;
        fm_log_print("%s  %-9s  %-19s  %-8s  %-24s  %s at %s:%d", finding->id,
                     fm_status_names[finding->status], fm_verdict_names[finding->verdict],
                     fm_level_names[finding->severity], or_dash(finding->crash.type),
                     or_dash(where->function), or_dash(where->path), where->line);
    }
}

static void print_json(const GPtrArray *findings)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    FM_EACH(const FmFinding, finding, findings) {
        cJSON *row = cJSON_CreateObject();
        fm_json_add_string(row, "id", finding->id);
        fm_json_add_string(row, "status", fm_status_names[finding->status]);
        fm_json_add_string(row, "verdict", fm_verdict_names[finding->verdict]);
        fm_json_add_string(row, "severity", fm_level_names[finding->severity]);
        fm_json_add_string(row, "type", finding->crash.type);
        cJSON *location = cJSON_AddObjectToObject(row, "location");
        fm_json_add_string(location, "path", finding->location.path);
        cJSON_AddNumberToObject(location, "line", finding->location.line);
        fm_json_add_string(location, "function", finding->location.function);
        cJSON_AddItemToArray(list, row);
    }
    g_autofree char *text = fm_json_print(list, true);
    puts(text);
}

static FmExit list_findings(FmOptions *options, GError **error)
{
    g_autoptr(FmStore) store = fm_store_open(options->state, FM_STORE_READ, error);
    g_autoptr(FmReport) report = fm_report_new();
    if (!store || !fm_store_fill_report(store, report, error) ||
        !fm_config_load(options, options->source, FM_KEYS_ALL, error))
        return FM_EXIT_FAILED;
    /* A dismissal shows at once, not only after the next run. */
    FM_EACH(FmFinding, finding, report->findings) {
        if (fm_finding_is_open(finding) && g_hash_table_contains(options->dismissed, finding->id))
            finding->status = FM_STATUS_DISMISSED;
    }
    (options->json ? print_json : print_table)(report->findings);
    return FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_findings = {
    "findings", "", "List the findings that the state holds", FM_FOR_FINDINGS, 0, 0, list_findings,
};
