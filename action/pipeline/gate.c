#include "pipeline/gate.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"

static bool is_listed(const FmRun *run, FmVerdict verdict)
{
    return fm_strings_contain(run->fail_verdicts, fm_verdict_names[verdict]);
}

static bool is_new(const FmRun *run, const FmFinding *finding)
{
    if (run->base)
        return finding->introduced == FM_INTRODUCED_YES;
    return finding->status == FM_STATUS_NEW || finding->status == FM_STATUS_REGRESSED;
}

/* Neither a model's opinion nor a shared patch takes a new memory error off the list. */
static bool counts(const FmRun *run, const FmFinding *finding)
{
    bool rules_decide = finding->verdict == FM_VERDICT_DUPLICATE ||
                        (finding->rule_verdict == FM_VERDICT_VULNERABILITY &&
                         finding->analysis.author == FM_AUTHOR_MODEL && is_new(run, finding));
    return fm_finding_is_open(finding) && (is_listed(run, finding->verdict) ||
                                           (rules_decide && is_listed(run, finding->rule_verdict)));
}

static bool fails(const FmRun *run, const FmFinding *finding)
{
    return counts(run, finding) && (g_strcmp0(run->fail_on, "any") == 0 ||
                                    (g_strcmp0(run->fail_on, "new") == 0 && is_new(run, finding)));
}

static char *count_of(guint count, const char *kind)
{
    return g_strdup_printf("%u %s finding%s", count, kind, count == 1 ? "" : "s");
}

static char *explain(const FmRun *run, guint serious, guint uncompared)
{
    const char *kind = g_strcmp0(run->fail_on, "any") == 0 ? "open"
                       : run->base                         ? "introduced"
                                                           : "new or regressed";
    g_autofree char *failing = count_of(run->failing->len, kind);
    g_autofree char *open = count_of(run->open_findings, "open");
    g_autofree char *verdicts = fm_strings_join(run->fail_verdicts, ", ");
    if (run->failed)
        return g_strdup_printf("%s under --fail-on %s.", failing, run->fail_on);
    if (run->open_findings == 0)
        return g_strdup("No open finding.");
    if (serious == 0)
        return g_strdup_printf("%s, none with a verdict that fails a run (%s).", open, verdicts);
    if (g_strcmp0(run->fail_on, "never") == 0)
        return g_strdup_printf("%s, but --fail-on is never.", open);
    if (uncompared > 0)
        return g_strdup_printf("%s, of which %u could not be compared with the base.", open,
                               uncompared);
    return g_strdup_printf("%s, but none that fails a run %s.", open,
                           run->base ? "was introduced by this change" : "is new");
}

void fm_gate_judge(FmReport *report)
{
    FmRun *run = &report->run;
    guint serious = 0, uncompared = 0;
    run->open_findings = 0;
    g_ptr_array_set_size(run->failing, 0);
    FM_EACH(FmFinding, finding, report->findings) {
        if (!run->base)
            finding->introduced = FM_INTRODUCED_UNKNOWN;
        run->open_findings += fm_finding_is_open(finding);
        serious += counts(run, finding);
        uncompared +=
            counts(run, finding) && run->base && finding->introduced == FM_INTRODUCED_UNKNOWN;
        const FmFinding *original = finding->verdict == FM_VERDICT_DUPLICATE
                                        ? fm_finding_find(report->findings, finding->duplicate_of)
                                        : NULL;
        if (fails(run, finding) &&
            !(original && original->verdict != FM_VERDICT_DUPLICATE && fails(run, original)))
            fm_strings_add(run->failing, finding->id, NULL);
    }
    run->failed = run->failing->len > 0;
    g_free(run->reason);
    run->reason = explain(run, serious, uncompared);
}

static bool is_public(const FmOptions *options)
{
    if (options->visibility)
        return g_str_equal(options->visibility, "public");
    const char *path = fm_environment("GITHUB_EVENT_PATH");
    g_autoptr(GBytes) text = path ? fm_file_read(path, FM_LIMIT_REPORT, NULL) : NULL;
    g_autoptr(cJSON) event = text ? fm_json_parse(g_bytes_get_data(text, NULL), -1, NULL) : NULL;
    return (path || fm_environment("GITHUB_ACTIONS")) &&
           !fm_json_bool(fm_json_member(event, "repository"), "private");
}

void fm_gate_withhold(FmReport *report, const FmOptions *options)
{
    if (!options->disclose && is_public(options))
        fm_report_withhold(report);
}
