#include "findings/findings.h"

#include "base/limits.h"
#include "cause/trail.h"
#include "oracle/assess.h"

enum {
    MOST_VARIANTS = 15,
    MOST_EVENTS = 50,
};
#define VARIANT_BYTES FM_MIB /* in all, unless there is just one */

bool fm_findings_attempt(FmFindings *tracked, guint most, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *key = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(tracked->attempts, key)) + 1;
    g_hash_table_insert(tracked->attempts, key, GUINT_TO_POINTER(count));
    return count <= most;
}

static void add_event(const FmFindings *tracked, FmFinding *finding, const char *what)
{
    FmEvent *event = fm_event_new();
    event->time = fm_text_now();
    event->commit = g_strdup(tracked->options.commit);
    event->what = g_strdup(what);
    g_ptr_array_add(finding->history, event);
    if (finding->history->len > MOST_EVENTS)
        g_ptr_array_remove_index(finding->history, 1); /* the first tells when it was found */
}

static const char *find_dismissal(const FmFindings *tracked, const FmFinding *finding)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracked->options.dismissed);
    for (void *id, *reason; g_hash_table_iter_next(&each, &id, &reason);) {
        if (fm_finding_answers_to(finding, id))
            return reason;
    }
    return NULL;
}

void fm_findings_mark(const FmFindings *tracked, FmFinding *finding, FmStatus status,
                      const char *event)
{
    const char *reason = status == FM_STATUS_FIXED ? NULL : find_dismissal(tracked, finding);
    bool dismissed = reason != NULL;
    if (event)
        add_event(tracked, finding, event);
    if (dismissed != (finding->status == FM_STATUS_DISMISSED) && status != FM_STATUS_FIXED)
        add_event(tracked, finding, dismissed ? "dismissed" : "undismissed");
    if (event && (status == FM_STATUS_NEW || status == FM_STATUS_REGRESSED)) {
        finding->run = fm_store_run_number(tracked->store);
        finding->reported = false;
    }
    finding->status = dismissed ? FM_STATUS_DISMISSED : status;
    fm_text_set(&finding->dismissal, reason);
}

void fm_findings_take_crash(FmFinding *finding, const FmCrash *crash, const FmProject *project)
{
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_text_set(&finding->digest, project->digest);
    finding->recalled = false;
    g_autoptr(FmCode) code = fm_code_new(project->root);
    g_ptr_array_unref(finding->evidence.trail);
    finding->evidence.trail =
        fm_trail_follow(&finding->crash, code, NULL, &finding->evidence.is_compared);
    fm_assess_finding(finding, project);
}

bool fm_findings_add_variant(FmFinding *finding, GBytes *input)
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

GPtrArray *fm_findings_inputs(const FmFinding *finding, guint times, bool all_routes)
{
    GPtrArray *inputs = g_ptr_array_new();
    for (guint i = 0; finding->input && i < times; i++) {
        g_ptr_array_add(inputs, finding->input);
        g_ptr_array_extend(inputs, finding->variants, NULL, NULL);
        FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
            if (all_routes && !occurrence->harness && occurrence->input)
                g_ptr_array_add(inputs, occurrence->input);
        }
    }
    return inputs;
}
