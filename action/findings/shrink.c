#include "findings/shrink.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "cause/bytes.h"
#include "oracle/assess.h"
#include "oracle/verdict.h"
#include "triage/kind.h"

#define CAUSE_SECONDS 2.5
#define MOST_SECONDS 10.0
#define MOST_MINOR_SECONDS 2.0 /* for a finding that fails no run */
#define MOST_MINOR 6           /* of those in one run, since they take their time from fuzzing */

typedef struct {
    FmFindings *tracked;
    FmDeadline deadline;
    double seconds; /* for each finding */
} Shrinking;

/* The crash of `examined` that has the id of `wanted`, or NULL. */
static const FmCrash *find_crash(const FmExamined *examined, const FmCrash *wanted)
{
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (strcmp(crash->id, wanted->id) == 0)
            return crash;
    }
    return NULL;
}

/* `crash` is that of `input`, or NULL where the reproducer stays. `cause` is what its neighbours
 * showed. */
static void save_result(FmFindings *tracked, const FmFinding *old, GBytes *input,
                        const FmCrash *crash, const FmEvidence *cause, bool finished)
{
    FM_LOCK(&tracked->lock);
    FM_LOCK_RECURSIVE(fm_store_mutex(tracked->store));
    g_autoptr(GError) error = NULL;
    g_autoptr(FmFinding) finding = fm_store_finding(tracked->store, old->id, &error);
    if (finding && g_bytes_equal(finding->input, old->input)) {
        finding->minimised = finished;
        finding->evidence.first_byte = cause->first_byte;
        finding->evidence.end_byte = cause->end_byte;
        fm_record_assign(&fm_condition_type, &finding->evidence.condition, &cause->condition);
        if (!crash && (cause->end_byte > 0 || cause->condition.clean > 0))
            fm_assess_finding(finding, fm_build_project(tracked->build));
        if (crash) {
            /* A fix that is too weak often stops the smallest input alone. */
            g_ptr_array_insert(finding->variants, 0, finding->input);
            finding->input = g_bytes_ref(input);
            fm_findings_take_crash(finding, crash, fm_build_project(tracked->build));
        }
        fm_store_save_finding(tracked->store, finding, &error);
    }
    if (error)
        fm_log_warn("The smaller reproducer of %s was not saved: %s", old->id, error->message);
}

static void shrink(void *item, void *data)
{
    const FmFinding *finding = item;
    const Shrinking *shrinking = data;
    double most = fm_verdict_accuses(finding->verdict) ? MOST_SECONDS : MOST_MINOR_SECONDS;
    double seconds = MIN(shrinking->seconds, most);
    FmDeadline own = fm_deadline_in(seconds), deadline = MIN(own, shrinking->deadline);
    FmExaminer *examiner =
        fm_deadline_passed(deadline)
            ? NULL
            : fm_examiners_get(shrinking->tracked->examiners, &finding->harness, deadline, NULL);
    if (!examiner)
        return;
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    GBytes *input = fm_examiner_minimise(examiner, &finding->crash, finding->input, deadline);
    g_ptr_array_add(inputs, input);
    /* A search that was cut short goes on in the next run, unless it had all the time it may. */
    bool finished =
        fm_deadline_left(deadline) > seconds / 5 || (seconds == most && deadline == own);
    g_autoptr(GPtrArray) results =
        g_bytes_equal(input, finding->input)
            ? NULL
            : fm_examiner_run(examiner, inputs, 0, shrinking->deadline, NULL);
    const FmCrash *crash = results ? find_crash(results->pdata[0], &finding->crash) : NULL;
    g_autoptr(FmEvidence) cause = fm_evidence_new();
    if (fm_verdict_accuses(finding->verdict) && !fm_kind_has(&finding->crash, "identity", "cycle"))
        fm_bytes_explain(examiner, crash ?: &finding->crash, crash ? input : finding->input, cause,
                         MIN(shrinking->deadline, fm_deadline_in(CAUSE_SECONDS)));
    save_result(shrinking->tracked, finding, input, crash, cause, finished && (crash || !results));
}

bool fm_shrink_findings(FmFindings *tracked, int jobs, guint *count, FmDeadline deadline,
                        GError **error)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(tracked->store, error);
    if (!findings)
        return false;
    g_ptr_array_sort(findings, fm_finding_by_severity);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    {
        FM_LOCK(&tracked->lock);
        FM_EACH(FmFinding, finding, findings) {
            if (chosen->len < *count && fm_finding_is_open(finding) && !finding->minimised &&
                finding->input &&
                !(finding->verdict == FM_VERDICT_HARNESS_BUG &&
                  fm_harness_is_written(&finding->harness)) &&
                !fm_strings_contain(tracked->unreplayed, finding->id) &&
                fm_findings_attempt(tracked, 1, "shrink %s %x", finding->id,
                                    g_bytes_hash(finding->input)) &&
                (fm_verdict_accuses(finding->verdict) ||
                 fm_findings_attempt(tracked, MOST_MINOR, "shrink minor")))
                g_ptr_array_add(chosen, finding);
        }
    }
    *count = chosen->len;
    double share = fm_deadline_left(deadline) * jobs / (chosen->len + jobs);
    Shrinking shrinking = {tracked, deadline, CLAMP(share, 1, MOST_SECONDS)};
    fm_parallel_each(chosen, jobs, shrink, &shrinking);
    return true;
}
