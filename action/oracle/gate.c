#include "oracle/gate.h"

#include "triage/kind.h"

/*
 * At least this share of the lines must depend on the input, or else so many. A harness of the
 * project's own may be meant for a small part.
 */
#define LEAST_INPUT_SHARE 0.01
#define ENOUGH_LINES 200
#define ENOUGH_LINES_OF_OWN 10
/* Code with no branch runs in full whatever the input is. */
#define NEARLY_ALL 0.9

static bool is_listed(const FmRun *run, FmVerdict verdict)
{
    return fm_strings_contain(run->fail_verdicts, fm_verdict_names[verdict]);
}

static bool fails_on(const FmRun *run, const char *which)
{
    return g_strcmp0(run->fail_on, which) == 0;
}

static bool is_new(const FmRun *run, const FmFinding *finding)
{
    if (run->base)
        return finding->introduced == FM_INTRODUCED_YES;
    return finding->status == FM_STATUS_NEW || finding->status == FM_STATUS_REGRESSED;
}

/* A hang or memory blow-up counts against a change that may have brought it. */
static bool is_broken_limit(const FmRun *run, const FmFinding *finding)
{
    bool is_limit =
        finding->rule_verdict == FM_VERDICT_TIMEOUT || finding->rule_verdict == FM_VERDICT_OOM;
    /* What a written harness asks of a new function may be too much, and no base can show it. */
    bool is_fair = finding->evidence.was_clean || !fm_harness_is_written(&finding->harness);
    return run->base && run->fails_on_limits && is_limit &&
           (finding->introduced == FM_INTRODUCED_UNKNOWN ||
            (finding->introduced == FM_INTRODUCED_YES && is_fair));
}

/* Neither a model's opinion nor a shared patch takes a new memory error off the list. */
static bool counts(const FmRun *run, const FmFinding *finding)
{
    bool rules_decide = finding->verdict == FM_VERDICT_DUPLICATE ||
                        (finding->rule_verdict == FM_VERDICT_VULNERABILITY &&
                         (is_new(run, finding) || finding->status == FM_STATUS_NEW));
    return fm_finding_is_open(finding) &&
           (is_listed(run, finding->verdict) || is_broken_limit(run, finding) ||
            (rules_decide && is_listed(run, finding->rule_verdict)));
}

static bool fails(const FmRun *run, const FmFinding *finding)
{
    return counts(run, finding) &&
           (fails_on(run, "any") || (fails_on(run, "new") && is_new(run, finding)));
}

bool fm_gate_has_reported(const FmRun *run, const FmFinding *finding)
{
    /* A shard fails no job: its merge does. */
    if (!counts(run, finding))
        return !run->shard;
    return run->default_branch && !run->shard && fails(run, finding);
}

typedef struct {
    int serious;    /* open findings whose verdict can fail a run */
    int uncompared; /* those of them, or of the doubted ones, that the base said nothing of */
    int untested;   /* would be serious, but for tests of their harness that did not finish */
} Tally;

static void count_finding(const FmRun *run, const FmFinding *finding, Tally *tally)
{
    bool is_open = fm_finding_is_open(finding);
    /* A clean replay on the base would turn any of these into the change's fault. */
    bool may_count = is_open && finding->verdict != FM_VERDICT_NON_REPRODUCIBLE &&
                     is_listed(run, fm_kind_harm(&finding->crash));
    tally->serious += counts(run, finding);
    tally->uncompared += run->base && finding->introduced == FM_INTRODUCED_UNKNOWN &&
                         (counts(run, finding) || (may_count && !run->shortfall.base));
    tally->untested += may_count && finding->evidence.calls == FM_CALLS_UNTESTED &&
                       finding->verdict == FM_VERDICT_NEEDS_INVESTIGATION && is_new(run, finding);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static char *explain_findings(const FmRun *run, const Tally *tally)
{
    int failing = (int)run->failing->len, open = run->open_findings;
    g_autofree char *verdicts = fm_strings_join(run->fail_verdicts, ", ");
    g_autofree char *start = g_strdup_printf("%d open finding%s", open, plural(open));
    if (run->failed)
        return g_strdup_printf("%d %s finding%s under --fail-on %s.", failing,
                               fails_on(run, "any") ? "open"
                               : run->base          ? "introduced"
                                                    : "new or regressed",
                               plural(failing), run->fail_on);
    if (open == 0)
        return g_strdup("No open finding.");
    if (tally->serious == 0)
        return g_strdup_printf("%s, none with a verdict that fails a run (%s).", start, verdicts);
    if (fails_on(run, "never"))
        return g_strdup_printf("%s, but --fail-on is never.", start);
    if (run->incomplete)
        return g_strconcat(start, ".", NULL);
    return g_strdup_printf("%s, but none that fails a run %s.", start,
                           run->base ? "was introduced by this change" : "is new");
}

/* Adds why nothing of the project was really fuzzed, or a harness of its own was not. */
static void doubt_fuzzing(const FmReport *report, GString *doubts)
{
    const FmCount *lines = &report->run.coverage.lines;
    int input_lines = 0, working = 0, stuck = 0, measured = 0;
    bool is_told = false, has_own = false;
    FM_EACH(const FmProgress, progress, report->harnesses) {
        stuck += progress->is_stuck;
        working += progress->executions > 0 && !progress->is_stuck;
        measured += progress->measured && !progress->is_stuck;
        input_lines += progress->input_lines;
        has_own |= progress->harness.origin == FM_ORIGIN_PROJECT && progress->input_lines > 0;
        if (progress->is_stuck && progress->harness.origin == FM_ORIGIN_PROJECT) {
            g_string_append_printf(
                doubts,
                "The harness %s crashes or hangs on every input, so it "
                "fuzzes nothing. Mend that first, or leave it out with exclude-paths. ",
                progress->harness.name);
            is_told = true;
        }
    }
    double least = report->run.is_narrowed ? 1
                                           : CLAMP(LEAST_INPUT_SHARE * lines->total, 1,
                                                   has_own ? ENOUGH_LINES_OF_OWN : ENOUGH_LINES);
    if (working == 0 && stuck > 0 && !is_told)
        g_string_append(doubts, "Nothing was fuzzed: every target crashes or hangs on every input. "
                                "Mend that first, or add a harness. ");
    else if (working == 0 && stuck == 0)
        g_string_append(doubts,
                        "There were no executions: no harness ran any input. See the warnings, "
                        "run \"fuzzmend doctor\", or give more --time. ");
    else if (working > 0 && measured >= working && input_lines < least &&
             lines->covered < NEARLY_ALL * lines->total)
        g_string_append_printf(doubts,
                               "Almost nothing was fuzzed: of the project's %" G_GINT64_FORMAT
                               " lines, %d ran because of "
                               "the input. The targets may stop for want of an argument, a file or "
                               "a variable, or turn every "
                               "input away. Add a harness, or valid samples with --seeds. ",
                               lines->total, input_lines);
}

/* Adds what was left undone that could have failed the run. */
static void doubt_findings(const FmRun *run, const Tally *tally, GString *doubts)
{
    const FmShortfall *shortfall = &run->shortfall;
    int untriaged = shortfall->untriaged + tally->untested;
    int uncompared = fails_on(run, "new") ? tally->uncompared : 0;
    bool hangs_count = is_listed(run, FM_VERDICT_TIMEOUT) || (run->base && run->fails_on_limits);
    if (untriaged > 0)
        g_string_append_printf(doubts,
                               "%d failing input%s could not be triaged in time. Run again with "
                               "this state, or give more --time. ",
                               untriaged, plural(untriaged));
    if (shortfall->slow > 0 && hangs_count)
        g_string_append_printf(doubts,
                               "%d slow input%s could not be given the time that would show a "
                               "hang. Give more --time. ",
                               shortfall->slow, plural(shortfall->slow));
    if (uncompared > 0 && shortfall->base)
        g_string_append_printf(doubts,
                               "%d finding%s that no earlier run knows could not be compared "
                               "with the base. %s ",
                               uncompared, plural(uncompared), shortfall->base);
    else if (uncompared > 0)
        g_string_append_printf(doubts,
                               "%d finding%s could not be compared with the base. See the "
                               "warnings, or give more --time. ",
                               uncompared, plural(uncompared));
}

static GString *list_doubts(const FmReport *report, const Tally *tally)
{
    const FmRun *run = &report->run;
    const FmShortfall *shortfall = &run->shortfall;
    GString *doubts = g_string_new(NULL);
    if (shortfall->fault) {
        g_string_printf(doubts, "%c%s ", g_ascii_toupper(*shortfall->fault),
                        shortfall->fault + !!*shortfall->fault);
        return doubts;
    }
    FM_EACH(const char, sentence, shortfall->broken)
        g_string_append_printf(doubts, "%s ", sentence);
    if (run->was_to_fuzz)
        doubt_fuzzing(report, doubts);
    if (shortfall->lost_shards > 0)
        g_string_append_printf(doubts,
                               "%d shard%s lost, with whatever was found there. Run the "
                               "failed jobs again. ",
                               shortfall->lost_shards,
                               shortfall->lost_shards == 1 ? " was" : "s were");
    if (!fails_on(run, "never"))
        doubt_findings(run, tally, doubts);
    return doubts;
}

void fm_gate_decide(FmReport *report)
{
    FmRun *run = &report->run;
    Tally tally = {0};
    run->open_findings = 0;
    g_ptr_array_set_size(run->failing, 0);
    FM_EACH(const FmFinding, finding, report->findings) {
        run->open_findings += fm_finding_is_open(finding);
        count_finding(run, finding, &tally);
        const FmFinding *original = finding->verdict == FM_VERDICT_DUPLICATE
                                        ? fm_finding_find(report->findings, finding->duplicate_of)
                                        : NULL;
        if (fails(run, finding) &&
            !(original && original->verdict != FM_VERDICT_DUPLICATE && fails(run, original)))
            fm_strings_add(run->failing, finding->id, NULL);
    }
    GString *reason = list_doubts(report, &tally);
    run->failed = run->failing->len > 0;
    run->incomplete = reason->len > 0;
    g_autofree char *findings = explain_findings(run, &tally);
    if (run->failed)
        g_string_prepend(g_string_prepend_c(reason, ' '), findings);
    else if (run->open_findings > 0 || !run->incomplete)
        g_string_append(reason, findings);
    g_free(run->reason);
    run->reason = g_strchomp(g_string_free(reason, false));
}
