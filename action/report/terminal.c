/* The part of output.h that a run prints last. */
#include "base/file.h"
#include "report/outpath.h"
#include "report/output.h"
#include "report/phrase.h"

#define MOST_FINDINGS 20
#define MOST_HARNESSES 30
#define MOST_CONSIDERED 10
#define LONGEST_NAME 120
#define LONGEST_NOTE 400

/* A path below `out`, relative to the current folder where it lies below that. */
static char *shown_path(const char *out, const char *path)
{
    g_autofree char *current = g_get_current_dir();
    g_autofree char *whole = g_build_filename(out, path, NULL);
    const char *below = fm_path_below(current, whole);
    return g_strdup(below ? below : whole);
}

static void write_rest(GString *text, guint count, guint most)
{
    if (count > most)
        g_string_append_printf(text, "  … and %u more in the report\n", count - most);
}

static void write_harnesses(GString *text, const GPtrArray *harnesses)
{
    guint count = MIN(harnesses->len, MOST_HARNESSES);
    int width = strlen("Harnesses") - 2;
    for (guint index = 0; index < count; index++)
        width = MAX(width, (int)strlen(((FmProgress *)harnesses->pdata[index])->harness.name));
    g_string_append_printf(text, "%-*s  %-9s  %13s  %6s  %s\n", width + 2, "Harnesses", "origin",
                           "executions", "lines", "corpus");
    for (guint index = 0; index < count; index++) {
        const FmProgress *progress = harnesses->pdata[index];
        g_autofree char *executions = fm_phrase_number(progress->executions);
        g_autofree char *lines = fm_phrase_percent(progress->coverage.lines);
        g_string_append_printf(text, "  %-*s  %-9s  %13s  %6s  %d restored, %d saved\n", width,
                               progress->harness.name, fm_origin_names[progress->harness.origin],
                               executions, lines, progress->restored, progress->saved);
    }
    write_rest(text, harnesses->len, MOST_HARNESSES);
    g_string_append_c(text, '\n');
}

static void write_considered(GString *text, const GPtrArray *entry_points)
{
    g_string_append(text, "No harness came of these public functions:\n");
    for (guint index = 0; index < MIN(entry_points->len, MOST_CONSIDERED); index++) {
        const FmEntryPoint *entry = entry_points->pdata[index];
        g_autofree char *function = fm_phrase_line(entry->function, LONGEST_NAME);
        g_autofree char *note = fm_phrase_line(entry->note, LONGEST_NOTE);
        g_string_append_printf(text, "  %s%s%s\n", function, *note ? ": " : "", note);
    }
    write_rest(text, entry_points->len, MOST_CONSIDERED);
    g_string_append_c(text, '\n');
}

static void write_remedy(GString *text, const FmFinding *finding, const char *out,
                         const char *flags)
{
    g_autofree char *cause = fm_phrase_line(finding->analysis.root_cause, LONGEST_NOTE);
    if (*cause)
        g_string_append_printf(text, "  Cause:     %s\n", cause);
    g_string_append_printf(text, "  Reproduce: fuzzmend reproduce %s%s\n", finding->id, flags);
    g_autofree char *report = fm_outpath_of_part(finding, FM_PART_REPORT);
    g_autofree char *page = report ? shown_path(out, report) : NULL;
    if (page)
        g_string_append_printf(text, "  Details:   %s\n", page);
    g_autofree char *patch = fm_outpath_of_part(finding, FM_PART_PATCH);
    if (patch) {
        g_autofree char *path = shown_path(out, patch);
        g_autofree char *checks = fm_phrase_checks(finding->patch);
        g_string_append_printf(text, "  Patch:     %s (review required; %s)\n", path, checks);
    }
}

static void write_finding(GString *text, const FmFinding *finding, const FmRun *run,
                          const char *out, const char *flags)
{
    g_string_append_printf(text, "%s  %s", finding->id, fm_status_names[finding->status]);
    if (!fm_output_is_redacted(finding))
        g_string_append_printf(text, ", %s, %s severity", fm_verdict_names[finding->verdict],
                               fm_level_names[finding->severity]);
    if (finding->introduced != FM_INTRODUCED_UNKNOWN)
        g_string_append(text, finding->introduced == FM_INTRODUCED_YES
                                  ? ", introduced by this change"
                                  : ", not from this change");
    g_string_append(text,
                    fm_strings_contain(run->failing, finding->id) ? ", fails the run\n" : "\n");
    if (fm_output_is_redacted(finding)) {
        g_string_append_printf(text, "  %s\n\n", fm_phrase_withheld);
        return;
    }
    g_autofree char *fault = fm_phrase_fault(finding);
    g_autofree char *function = fm_phrase_line(finding->location.function, LONGEST_NAME);
    g_autofree char *path = fm_phrase_line(finding->location.path, LONGEST_NOTE);
    g_string_append_printf(text, "  %s%s%s at %s:%d\n", fault, *function ? " in " : "", function,
                           path, finding->location.line);
    if (fm_finding_is_open(finding))
        write_remedy(text, finding, out, flags);
    g_string_append_c(text, '\n');
}

/* Those that fail the run come first, so that no limit hides them. */
static void write_findings(GString *text, const FmReport *report, const char *out,
                           const char *flags)
{
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    int failing = 0;
    FM_EACH(FmFinding, finding, report->findings) {
        bool fails = fm_strings_contain(report->run.failing, finding->id);
        g_ptr_array_insert(ordered, fails ? failing++ : -1, finding);
    }
    for (guint index = 0; index < MIN(ordered->len, MOST_FINDINGS); index++)
        write_finding(text, ordered->pdata[index], &report->run, out, flags);
    write_rest(text, ordered->len, MOST_FINDINGS);
}

static void write_outcome(GString *text, const FmReport *report, const char *out)
{
    const FmRun *run = &report->run;
    g_autofree char *tally = fm_phrase_tally(report->findings);
    g_autofree char *coverage = fm_phrase_coverage(&report->coverage.totals);
    g_autofree char *executions = fm_phrase_count(run->executions, "execution");
    g_autofree char *total = fm_phrase_seconds(run->total_seconds);
    g_autofree char *build = fm_phrase_seconds(run->build_seconds);
    g_autofree char *page = shown_path(out, FM_OUT_HTML);
    g_autofree char *reason = fm_phrase_line(run->reason, LONGEST_NOTE);
    const char *word = run->failed ? "Failed" : run->incomplete ? "Could not tell" : "Passed";
    g_string_append_printf(text, "Findings:  %s\nCoverage:  %s\n", tally, coverage);
    g_string_append_printf(text, "Fuzzing:   %s; the run took %s, of which the build took %s\n",
                           executions, total, build);
    g_string_append_printf(text, "Report:    %s\n\n%s. %s", page, word, reason);
}

char *fm_output_terminal_summary(const FmReport *report, const char *out, const char *flags)
{
    g_autoptr(FmReport) shown = fm_output_redact(report);
    GString *text = g_string_new("\n");
    if (shown->harnesses->len)
        write_harnesses(text, shown->harnesses);
    else if (shown->entry_points->len)
        write_considered(text, shown->entry_points);
    write_findings(text, shown, out, flags ? flags : "");
    write_outcome(text, shown, out);
    return g_string_free(text, FALSE);
}
