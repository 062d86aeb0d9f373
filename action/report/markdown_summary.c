/* The part of markdown.h that tells of a whole run. */
#include "report/compose.h"
#include "report/markdown.h"
#include "report/output.h"
#include "report/phrase.h"

#define MOST_ROWS 100
#define MOST_DETAILS 10
#define MOST_RANGES 12
#define MOST_NOTES 20
#define LONGEST_NOTE 600

static const char cut_note[] = "\n_The rest is left out for size. The run's report has it all._\n";

typedef struct {
    GString *out;
    const FmMarkdownOptions *options;
    bool full;
} Summary;

/* Adds and frees `piece`. Once a piece did not fit, none follows, so no table is left headless. */
static void add(Summary *summary, GString *piece)
{
    gsize limit = summary->options->limit;
    summary->full |= limit && summary->out->len + piece->len + strlen(cut_note) > limit;
    if (!summary->full)
        g_string_append(summary->out, piece->str);
    g_string_free(piece, TRUE);
}

static GString *start_section(const Summary *summary, const char *title)
{
    int level = summary->options->heading;
    GString *piece = g_string_new("\n");
    fm_compose_heading(piece, level ? level + 1 : 0, g_strdup(title));
    return piece;
}

static void write_rest(GString *out, guint count, guint most)
{
    if (count > most)
        fm_compose(out, "\n… and %S more in the run's report.\n", fm_phrase_number(count - most));
}

static void add_outcome(Summary *summary, const FmReport *report)
{
    const FmRun *run = &report->run;
    GString *out = g_string_new(NULL);
    if (summary->options->heading)
        fm_compose_heading(out, summary->options->heading,
                           g_strjoin(": ", "fuzzmend", run->project, NULL));
    fm_compose(out, "**%s** %t\n\n",
               run->failed       ? "✗ Failed."
               : run->incomplete ? "! Could not tell."
                                 : "✓ Passed.",
               run->reason);
    fm_compose(out, "- **Findings:** %S\n", fm_phrase_tally(report->findings));
    fm_compose(out, "- **Coverage:** %S\n", fm_phrase_coverage(&report->coverage.totals));
    fm_compose(out, "- **Fuzzing:** %S; the run took %S, of which the build took %S\n",
               fm_phrase_count(run->executions, "execution"), fm_phrase_seconds(run->total_seconds),
               fm_phrase_seconds(run->build_seconds));
    if (report->usage.requests)
        fm_compose(out, "- **Model:** %c, %S in and %S out\n", report->usage.model,
                   fm_phrase_count(report->usage.input_tokens, "token"),
                   fm_phrase_number(report->usage.output_tokens));
    add(summary, out);
}

static void add_warnings(Summary *summary, const GPtrArray *warnings)
{
    if (!warnings->len)
        return;
    GString *out = start_section(summary, "Warnings");
    for (guint index = 0; index < MIN(warnings->len, MOST_NOTES); index++)
        fm_compose(out, "- %T\n", fm_phrase_line(warnings->pdata[index], LONGEST_NOTE));
    write_rest(out, warnings->len, MOST_NOTES);
    add(summary, out);
}

static void write_finding_row(GString *out, const FmFinding *finding, const FmRun *run,
                              const FmMarkdownOptions *options)
{
    static const char *const origins[] = {
        [FM_INTRODUCED_UNKNOWN] = "",
        [FM_INTRODUCED_NO] = ", not from this change",
        [FM_INTRODUCED_YES] = ", introduced by this change",
    };
    const FmFrame *place = &finding->location;
    fm_compose(out, "| %c | %s%s%s | ", finding->id, fm_status_names[finding->status],
               origins[finding->introduced],
               fm_strings_contain(run->failing, finding->id) ? ", **fails the run**" : "");
    if (fm_output_is_redacted(finding)) {
        fm_compose(out,
                   "| | withheld: see Security &gt; Code scanning, and `fuzzmend fetch` | |\n");
        return;
    }
    fm_compose(out, "%s | %s | %T", fm_level_names[finding->severity],
               fm_verdict_names[finding->verdict], fm_phrase_fault(finding));
    if (place->function)
        fm_compose(out, " in %c", place->function);
    fm_compose(out, " | %S |\n", fm_markdown_place(place->path, place->line, options));
}

static void add_findings(Summary *summary, const FmReport *report)
{
    const GPtrArray *findings = report->findings;
    if (!findings->len)
        return;
    GString *out = start_section(summary, "Findings");
    fm_compose(out, "| Id | Status | Severity | Verdict | What | Where |\n");
    fm_compose(out, "|---|---|---|---|---|---|\n");
    for (guint index = 0; index < MIN(findings->len, MOST_ROWS); index++) {
        write_finding_row(out, findings->pdata[index], &report->run, summary->options);
        add(summary, out);
        out = g_string_new(NULL);
    }
    write_rest(out, findings->len, MOST_ROWS);
    add(summary, out);
}

/* In full: the findings that fail the run, and after them the open ones of the same verdicts. */
static void add_details(Summary *summary, const FmReport *report)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    int failing = 0;
    FM_EACH(FmFinding, finding, report->findings) {
        if (fm_output_is_redacted(finding) || !fm_finding_is_open(finding))
            continue;
        if (fm_strings_contain(report->run.failing, finding->id))
            g_ptr_array_insert(chosen, failing++, finding);
        else if (fm_strings_contain(report->run.fail_verdicts, fm_verdict_names[finding->verdict]))
            g_ptr_array_add(chosen, finding);
    }
    FmMarkdownOptions options = *summary->options;
    options.heading = MAX(options.heading, 1) + 1;
    options.limit /= MOST_DETAILS;
    for (guint index = 0; index < MIN(chosen->len, MOST_DETAILS); index++) {
        GString *out = g_string_new(NULL);
        fm_compose(out, "\n%S", fm_markdown_finding(chosen->pdata[index], &options));
        add(summary, out);
    }
}

static void add_harnesses(Summary *summary, const GPtrArray *harnesses)
{
    if (!harnesses->len)
        return;
    GString *out = start_section(summary, "Harnesses");
    fm_compose(out, "| Harness | Origin | Executions | Corpus restored | Corpus saved | Lines |\n");
    fm_compose(out, "|---|---|--:|--:|--:|--:|\n");
    for (guint index = 0; index < MIN(harnesses->len, MOST_ROWS); index++) {
        const FmProgress *progress = harnesses->pdata[index];
        fm_compose(out, "| %c | %s | %S | %d | %d | %S |\n", progress->harness.name,
                   fm_origin_names[progress->harness.origin],
                   fm_phrase_number(progress->executions), progress->restored, progress->saved,
                   fm_phrase_percent(progress->coverage.lines));
    }
    write_rest(out, harnesses->len, MOST_ROWS);
    add(summary, out);
}

static void add_considered(Summary *summary, const FmReport *report)
{
    const GPtrArray *entry_points = report->entry_points;
    if (report->harnesses->len || !entry_points->len)
        return;
    GString *out = start_section(summary, "Functions that gave no harness");
    for (guint index = 0; index < MIN(entry_points->len, MOST_NOTES); index++) {
        const FmEntryPoint *entry = entry_points->pdata[index];
        fm_compose(out, "- %c%s%T\n", entry->function, entry->note ? ": " : "",
                   fm_phrase_line(entry->note, LONGEST_NOTE));
    }
    write_rest(out, entry_points->len, MOST_NOTES);
    add(summary, out);
}

static int count_lines(const GPtrArray *files)
{
    int count = 0;
    FM_EACH(const FmLines, file, files)
        count += file->lines->len;
    return count;
}

static void write_ranges(GString *out, const FmLines *file, const FmMarkdownOptions *options)
{
    const guint32 *lines = (const guint32 *)file->lines->data;
    guint next = 0;
    fm_compose(out, "- %S: ", fm_markdown_place(file->path, (int)lines[0], options));
    for (int ranges = 0; next < file->lines->len && ranges < MOST_RANGES; ranges++) {
        guint first = next++;
        while (next < file->lines->len && lines[next] == lines[next - 1] + 1)
            next++;
        const char *label = file->lines->len == 1 ? "line " : "lines ";
        fm_compose(out, "%s%d", ranges ? ", " : label, (int)lines[first]);
        if (next - first > 1)
            fm_compose(out, "–%d", (int)lines[next - 1]);
    }
    fm_compose(out, next < file->lines->len ? ", …\n" : "\n");
}

char *fm_markdown_unreached(const FmReport *report, const FmMarkdownOptions *options)
{
    GString *out = g_string_new(NULL);
    int unreached = count_lines(report->unreached);
    if (!unreached) {
        if (report->changed->len && report->coverage.totals.lines.total)
            fm_compose(out, "Fuzzing reached every changed line of the code that it measured.\n");
        return g_string_free(out, FALSE);
    }
    fm_compose(out, "Fuzzing never reached %S, so it says nothing about %s:\n\n",
               fm_phrase_count(unreached, "changed line"), unreached == 1 ? "it" : "them");
    for (guint index = 0; index < MIN(report->unreached->len, MOST_NOTES); index++) {
        const FmLines *file = report->unreached->pdata[index];
        if (file->lines->len)
            write_ranges(out, file, options);
    }
    write_rest(out, report->unreached->len, MOST_NOTES);
    return g_string_free(out, FALSE);
}

static void add_unreached(Summary *summary, const FmReport *report)
{
    g_autofree char *text = fm_markdown_unreached(report, summary->options);
    if (*text)
        add(summary, g_string_append(start_section(summary, "Changed lines"), text));
}

char *fm_markdown_summary(const FmReport *report, const FmMarkdownOptions *options)
{
    static const FmMarkdownOptions defaults;
    Summary summary = {g_string_new(NULL), options ? options : &defaults};
    g_autoptr(FmReport) redacted = summary.options->disclose ? NULL : fm_output_redact(report);
    const FmReport *shown = redacted ? redacted : report;

    add_outcome(&summary, shown);
    add_warnings(&summary, shown->run.warnings);
    add_findings(&summary, shown);
    add_unreached(&summary, shown);
    add_harnesses(&summary, shown->harnesses);
    add_considered(&summary, shown);
    add_details(&summary, shown);
    if (summary.full)
        g_string_append(summary.out, cut_note);
    return g_string_free(summary.out, FALSE);
}
