#include "publish/channel.h"

#include "report/sarif.h"

bool fm_channel_is_news(const FmReport *report, const FmFinding *finding)
{
    if (fm_strings_contain(report->run.failing, finding->id))
        return true;
    if (!fm_sarif_has_alert(finding) || finding->withheld)
        return false;
    if (finding->introduced == FM_INTRODUCED_UNKNOWN)
        return finding->status != FM_STATUS_KNOWN;
    return finding->introduced == FM_INTRODUCED_YES;
}

bool fm_channel_is_changed(const FmReport *report, const char *path, int line)
{
    FM_EACH(const FmLines, file, report->changed) {
        for (guint i = 0; g_strcmp0(file->path, path) == 0 && i < file->lines->len; i++) {
            if (g_array_index(file->lines, guint32, i) == (guint32)line)
                return true;
        }
    }
    return false;
}

char *fm_channel_footer(const FmPublication *publication)
{
    const FmWorkflow *workflow = publication->workflow;
    const char *commit =
        workflow->head_commit ? workflow->head_commit : publication->report->run.commit;
    GString *footer = g_string_new("<sub>fuzzmend");
    if (fm_workflow_is_commit(commit))
        g_string_append_printf(footer, " at %.10s", commit);
    if (workflow->run_url)
        g_string_append_printf(footer, " · [run and full report](%s)", workflow->run_url);
    if (workflow->trigger == FM_TRIGGER_RELAY)
        g_string_append(footer, " · relayed from the pull request's own run, which its author "
                                "controls");
    g_string_append(footer, "</sub>");
    return g_string_free(footer, FALSE);
}
