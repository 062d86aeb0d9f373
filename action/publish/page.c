#include "publish/page.h"

#include "base/log.h"
#include "github/runner.h"
#include "publish/channel.h"
#include "report/phrase.h"

/* Leaves room among the warnings for those about publishing. */
#define WARNINGS_LIMIT (FM_RUNNER_ANNOTATIONS - 4)

static void annotate_finding(const FmFinding *finding, const char *level)
{
    g_autofree char *title = fm_phrase_title(finding, false);
    if (finding->withheld) {
        fm_runner_annotate(&(FmAnnotation){level, title, fm_phrase_withheld});
        return;
    }
    const char *cause = finding->analysis.root_cause;
    g_autofree char *text = g_strdup_printf(
        "%s%s%sFinding %s (%s). The job summary has its stack and a command that reproduces it.",
        finding->introduced == FM_INTRODUCED_YES ? "Introduced by this change.\n" : "",
        cause ? cause : "", cause ? "\n" : "", finding->id, fm_verdict_names[finding->verdict]);
    fm_runner_annotate(
        &(FmAnnotation){level, title, text, finding->location.path, finding->location.line});
}

void fm_page_annotate(const FmReport *report)
{
    int errors = 0, warnings = 0;
    FM_EACH(const FmFinding, finding, report->findings) {
        bool is_hidden_news = finding->withheld && finding->status != FM_STATUS_KNOWN;
        if (!fm_finding_is_open(finding) ||
            !(is_hidden_news || fm_channel_is_news(report, finding)))
            continue;
        bool fails = fm_strings_contain(report->run.failing, finding->id);
        if (fails ? ++errors <= FM_RUNNER_ANNOTATIONS : ++warnings <= WARNINGS_LIMIT)
            annotate_finding(finding, fails ? "error" : "warning");
    }
}

void fm_page_summarise(FmReport *report, FmMarkdownOptions options)
{
    g_autoptr(GPtrArray) warnings = fm_log_warnings();
    FM_EACH(const char, warning, warnings)
        fm_strings_add_once(report->run.warnings, warning);
    options.limit = FM_RUNNER_SUMMARY_LIMIT / 10 * 9;
    g_autofree char *summary = fm_markdown_summary(report, &options);
    fm_runner_add_summary(summary);
}

static void set_count(const char *name, gint64 count)
{
    g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, count);
    fm_runner_set_output(name, value);
}

void fm_page_set_outputs(const FmReport *report)
{
    int open = 0, fresh = 0, introduced = 0, fixed = 0;
    FM_EACH(const FmFinding, finding, report->findings) {
        open += fm_finding_is_open(finding);
        fresh += finding->status == FM_STATUS_NEW || finding->status == FM_STATUS_REGRESSED;
        introduced += fm_finding_is_open(finding) && finding->introduced == FM_INTRODUCED_YES;
        fixed += finding->status == FM_STATUS_FIXED;
    }
    set_count("findings", open);
    set_count("new-findings", fresh);
    set_count("introduced-findings", introduced);
    set_count("fixed-findings", fixed);
    set_count("failing-findings", report->run.failing->len);
    set_count("executions", report->run.executions);
    set_count("covered-lines", report->run.coverage.lines.covered);
    set_count("total-lines", report->run.coverage.lines.total);
}
