#include "findings/book.h"

#include "base/limits.h"

enum {
    MOST_VARIANTS = 15,
    MOST_EVENTS = 50,
};
#define VARIANT_BYTES FM_MIB /* in all, unless there is just one */

bool fm_book_attempt(FmBook *book, guint most, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *key = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(book->attempts, key)) + 1;
    g_hash_table_insert(book->attempts, key, GUINT_TO_POINTER(count));
    return count <= most;
}

static void add_event(const FmBook *book, FmFinding *finding, const char *what)
{
    FmEvent *event = fm_event_new();
    event->time = fm_text_now();
    event->commit = g_strdup(book->options.commit);
    event->what = g_strdup(what);
    g_ptr_array_add(finding->history, event);
    if (finding->history->len > MOST_EVENTS)
        g_ptr_array_remove_index(finding->history, 1); /* the first tells when it was found */
}

void fm_book_mark(const FmBook *book, FmFinding *finding, FmStatus status, const char *event)
{
    gpointer reason = NULL;
    bool dismissed =
        status != FM_STATUS_FIXED && book->options.dismissed &&
        g_hash_table_lookup_extended(book->options.dismissed, finding->id, NULL, &reason);
    if (event)
        add_event(book, finding, event);
    if (dismissed != (finding->status == FM_STATUS_DISMISSED) && status != FM_STATUS_FIXED)
        add_event(book, finding, dismissed ? "dismissed" : "undismissed");
    if (status == FM_STATUS_NEW || status == FM_STATUS_REGRESSED)
        finding->run = fm_store_run_number(book->store);
    finding->status = dismissed ? FM_STATUS_DISMISSED : status;
    fm_text_set(&finding->dismissal, reason);
}

void fm_finding_keep_opinion(FmFinding *finding, const FmFinding *before)
{
    if (before->verdict != FM_VERDICT_DUPLICATE)
        finding->verdict = before->verdict;
    finding->severity = before->severity;
    finding->confidence = before->confidence;
    fm_text_set(&finding->cwe, before->cwe);
    fm_record_assign(&fm_analysis_type, &finding->analysis, &before->analysis);
}

/* Takes over what a review, a model or a patch made of `before`, where the rules gave `plain`. */
static void keep_judgement(FmFinding *finding, const FmFinding *before, const FmFinding *plain)
{
    bool reviewed = before->rule_verdict != plain->verdict;
    if (reviewed) {
        finding->rule_verdict = before->rule_verdict;
        fm_record_assign(&fm_analysis_type, &finding->analysis, &before->analysis);
    }
    if (reviewed || before->verdict != before->rule_verdict)
        finding->verdict = before->verdict;
    if (before->severity != plain->severity)
        finding->severity = before->severity;
    if (before->confidence != plain->confidence)
        finding->confidence = before->confidence;
    if (before->analysis.author == FM_AUTHOR_MODEL)
        fm_finding_keep_opinion(finding, before);
}

void fm_finding_take_crash(FmFinding *finding, const FmCrash *crash, const FmProject *project)
{
    g_autoptr(FmFinding) before = fm_finding_copy(finding);
    g_autoptr(FmFinding) plain = fm_finding_copy(finding);
    fm_triage_rate(plain, project);
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_triage_rate(finding, project);
    fm_text_set(&finding->digest, project->digest);
    keep_judgement(finding, before, plain);
}

bool fm_finding_add_variant(FmFinding *finding, GBytes *input)
{
    if (finding->variants->len >= MOST_VARIANTS || g_bytes_equal(finding->input, input))
        return false;
    gsize bytes = g_bytes_get_size(input);
    FM_EACH(GBytes, variant, finding->variants) {
        bytes += g_bytes_get_size(variant);
        if (g_bytes_equal(variant, input) || bytes > VARIANT_BYTES)
            return false;
    }
    g_ptr_array_add(finding->variants, g_bytes_ref(input));
    return true;
}

GPtrArray *fm_finding_inputs(const FmFinding *finding, guint times)
{
    GPtrArray *inputs = g_ptr_array_new();
    for (guint i = 0; finding->input && i < times; i++) {
        g_ptr_array_add(inputs, finding->input);
        g_ptr_array_extend(inputs, finding->variants, NULL, NULL);
    }
    return inputs;
}

bool fm_finding_is_doubtful(const FmFinding *finding)
{
    return finding->verdict == FM_VERDICT_HARNESS_BUG ||
           finding->verdict == FM_VERDICT_NEEDS_INVESTIGATION ||
           finding->verdict == FM_VERDICT_NON_REPRODUCIBLE;
}
