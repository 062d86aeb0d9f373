#include "findings/compare.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "findings/bisect.h"
#include "findings/dedup.h"
#include "findings/differential.h"
#include "findings/match.h"
#include "findings/slow.h"
#include "oracle/assess.h"
#include "oracle/verdict.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

/* The replays on the base decide whether the run fails, so they may overrun by this much. */
#define GRACE_SECONDS 3
/* An input is as slow as it was unless it takes this many times as long, and this long at least. */
#define SLOWER_FACTOR 20
#define SLOW_SECONDS 0.3
#define RESULTS_SECONDS 20

typedef struct {
    FmFindings *tracked;
    GPtrArray *settled;
    FmBaseBuild *base;   /* NULL where it could not be had */
    FmDeadline deadline; /* for what may be left undone */
    FmDeadline last;     /* for what decides the run */
} Compare;

/* The default branch's finding that was seen by this route before the run, or NULL. */
static const FmFinding *recall(const FmFindings *tracked, const FmFinding *finding,
                               const char *route)
{
    const FmFinding *old = fm_finding_find(tracked->remembered, finding->id);
    /* Of one that came back from GitHub, no route is known. */
    return old && (old->recalled || fm_match_has_route(old, route)) ? old : NULL;
}

static const FmFinding *recall_own(const FmFindings *tracked, const FmFinding *finding)
{
    g_autofree char *route = fm_crash_route(&finding->crash);
    bool has_routes = !finding->crash.sampled && !fm_kind_has(&finding->crash, "identity", "cycle");
    return has_routes ? recall(tracked, finding, route)
                      : fm_finding_find(tracked->remembered, finding->id);
}

static void take_answer(const Compare *compare, FmFinding *finding, FmBaseAnswer answer)
{
    finding->introduced = answer == FM_BASE_UNKNOWN   ? FM_INTRODUCED_UNKNOWN
                          : answer == FM_BASE_PRESENT ? FM_INTRODUCED_NO
                                                      : FM_INTRODUCED_YES;
    finding->evidence.is_own_code =
        answer >= FM_BASE_ABSENT && fm_base_build_lacks_code(compare->base, &finding->crash);
    if (answer == FM_BASE_CLEAN && finding->evidence.repeat == FM_REPEAT_ALWAYS &&
        !finding->evidence.was_clean) {
        bool was_doubtful = fm_finding_is_doubtful(finding);
        finding->evidence.was_clean = true;
        fm_assess_finding(finding, fm_build_project(compare->tracked->build));
        if (was_doubtful && !fm_finding_is_doubtful(finding) && finding->status == FM_STATUS_KNOWN)
            fm_findings_mark(compare->tracked, finding, FM_STATUS_NEW, "upgraded");
    }
}

/* On the finding as it is stored now, since a model or the minimiser may have changed it. */
static bool save_answer(const Compare *compare, const char *id, FmBaseAnswer answer, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(compare->tracked->store));
    g_autoptr(FmFinding) latest = fm_store_finding(compare->tracked->store, id, error);
    if (latest)
        take_answer(compare, latest, answer);
    return latest && fm_store_save_finding(compare->tracked->store, latest, error);
}

static FmBaseAnswer ask(const Compare *compare, const FmFinding *finding, FmDeadline deadline)
{
    const FmFinding *old = recall_own(compare->tracked, finding);
    FmBaseAnswer answer = compare->base && finding->input && !fm_deadline_passed(deadline)
                              ? fm_base_build_ask(compare->base, finding, deadline)
                              : FM_BASE_UNKNOWN;
    if (!old)
        return answer;
    /* The change may only have altered which input gets there, as a new magic number does. */
    if (answer >= FM_BASE_ABSENT && old->input && !g_bytes_equal(old->input, finding->input) &&
        fm_base_build_ask(compare->base, old, compare->last) == FM_BASE_PRESENT)
        return FM_BASE_PRESENT;
    return answer == FM_BASE_UNKNOWN ? FM_BASE_PRESENT : answer;
}

/* Whether the base, too, crashes on an input: 1 if so, 0 if not, -1 where it was not run. */
static int crashes_on_base(const Compare *compare, const FmHarness *harness, GBytes *input,
                           GError **error)
{
    FmExaminer *examiner = fm_base_build_examiner(compare->base, harness, compare->last, error);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results =
        examiner ? fm_examiner_run(examiner, inputs, 1, compare->last, NULL) : NULL;
    const FmExamined *examined = results ? results->pdata[0] : NULL;
    if (!examined || examined->end == FM_REPLAY_NOT_RUN)
        return -1;
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (!crash->recovered || fm_verdict_accuses(fm_kind_harm(crash)))
            return 1;
    }
    return 0;
}

/* The occurrence as a finding that is not saved; NULL, with `*is_gone`, where it no longer crashes
 * so. */
static FmFinding *single_out(const Compare *compare, const FmFinding *finding,
                             const FmOccurrence *occurrence, bool *is_gone)
{
    FmFindings *tracked = compare->tracked;
    const FmHarness *harness = occurrence->harness ? occurrence->harness : &finding->harness;
    g_autoptr(GError) error = NULL;
    FmExaminer *examiner = fm_examiners_get(tracked->examiners, harness, compare->last, &error);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, occurrence->input);
    g_autoptr(GPtrArray) results =
        examiner ? fm_examiner_run(examiner, inputs, 0, compare->last, NULL) : NULL;
    const FmExamined *examined = results ? results->pdata[0] : NULL;
    *is_gone = g_error_matches(error, FM_ERROR, FM_ERROR_BUILD) ||
               (examined && examined->end != FM_REPLAY_NOT_RUN);
    g_autoptr(FmDedup) dedup =
        examined ? fm_dedup_open(tracked, harness, examiner, compare->last, NULL) : NULL;
    for (guint i = 0; dedup && i < examined->crashes->len; i++) {
        const FmCrash *crash = examined->crashes->pdata[i];
        g_autofree char *id = fm_fingerprint_id(occurrence->route);
        if (g_strcmp0(crash->id, occurrence->crash_id) == 0)
            return fm_dedup_investigate(dedup, id, crash, occurrence->input);
    }
    return NULL;
}

static bool split_off(const Compare *compare, const char *id, const char *route, FmFinding *own,
                      GError **error)
{
    FmStore *store = compare->tracked->store;
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    g_autoptr(FmFinding) latest = fm_store_finding(store, id, error);
    if (!latest)
        return false;
    fm_match_remove_occurrence(latest, route);
    fm_findings_mark(compare->tracked, own, FM_STATUS_NEW, "found");
    fm_log_add_alias(own->id, own->alias);
    fm_log_info("New finding %s", own->id);
    return fm_store_save_finding(store, own, error) && fm_store_save_finding(store, latest, error);
}

/* Looks for an input that is clean on the base, and reaches the finding by a route that it lacked.
 */
static bool compare_occurrences(const Compare *compare, const FmFinding *finding, bool *is_open,
                                GError **error)
{
    FM_LOCK(&compare->tracked->lock);
    FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
        if (!occurrence->input || !occurrence->route ||
            recall(compare->tracked, finding, occurrence->route) ||
            fm_strings_contain(compare->settled, occurrence->route))
            continue;
        g_autoptr(GError) refusal = NULL;
        const FmHarness *harness = occurrence->harness ? occurrence->harness : &finding->harness;
        int crashes =
            compare->base ? crashes_on_base(compare, harness, occurrence->input, &refusal) : -1;
        /* A new function that only passes the input on does no more harm than the old one did. */
        if (g_error_matches(refusal, FM_ERROR, FM_ERROR_BUILD))
            crashes = crashes_on_base(compare, &finding->harness, occurrence->input, NULL) > 0;
        bool is_settled = crashes > 0;
        g_autoptr(FmFinding) own =
            crashes == 0 ? single_out(compare, finding, occurrence, &is_settled) : NULL;
        if (own)
            take_answer(compare, own, fm_base_build_ask(compare->base, own, compare->last));
        if (own && own->introduced == FM_INTRODUCED_YES && !fm_finding_is_doubtful(own) &&
            !split_off(compare, finding->id, occurrence->route, own, error))
            return false;
        if (own ? own->introduced == FM_INTRODUCED_UNKNOWN : !is_settled)
            *is_open = true;
        else
            fm_strings_add(compare->settled, occurrence->route, NULL);
    }
    return true;
}

static bool is_compared(const FmFinding *finding)
{
    return finding->status != FM_STATUS_FIXED && finding->verdict != FM_VERDICT_NON_REPRODUCIBLE;
}

/* Those that no earlier run knows decide the run, and so come first. */
static bool compare_new(const Compare *compare, GError **error)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(compare->tracked->store, error);
    if (!findings)
        return false;
    g_ptr_array_sort(findings, fm_finding_by_severity);
    FM_EACH(const FmFinding, finding, findings) {
        if (is_compared(finding) && fm_finding_is_open(finding) &&
            finding->introduced == FM_INTRODUCED_UNKNOWN &&
            !recall_own(compare->tracked, finding) &&
            !save_answer(compare, finding->id, ask(compare, finding, compare->last), error))
            return false;
    }
    return true;
}

/* A known finding is the base's, unless there is the time to see that the base has lost it. */
static bool compare_known(const Compare *compare, GError **error)
{
    FmStore *store = compare->tracked->store;
    g_autoptr(GPtrArray) findings = fm_store_findings(store, error);
    g_autoptr(GHashTable) answers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; findings && i < findings->len; i++) {
        const FmFinding *finding = findings->pdata[i];
        bool is_open = false;
        if (is_compared(finding) && finding->introduced != FM_INTRODUCED_YES &&
            !compare_occurrences(compare, finding, &is_open, error))
            return false;
        if (is_open)
            g_hash_table_insert(answers, finding->id, GINT_TO_POINTER(FM_BASE_UNKNOWN));
    }
    for (guint i = 0; findings && i < findings->len; i++) {
        const FmFinding *finding = findings->pdata[i];
        bool takes_long =
            finding->crash.sampled && fm_deadline_left(compare->deadline) < FM_LIMIT_INPUT_SECONDS;
        if (is_compared(finding) && fm_finding_is_open(finding) &&
            finding->introduced == FM_INTRODUCED_UNKNOWN && recall_own(compare->tracked, finding) &&
            !g_hash_table_contains(answers, finding->id))
            g_hash_table_insert(
                answers, finding->id,
                GINT_TO_POINTER(ask(compare, finding, takes_long ? 0 : compare->deadline)));
    }
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    g_autoptr(GPtrArray) latest = findings ? fm_store_findings(store, error) : NULL;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; latest && i < latest->len; i++) {
        FmFinding *finding = latest->pdata[i];
        void *answer;
        if (g_hash_table_lookup_extended(answers, finding->id, NULL, &answer)) {
            take_answer(compare, finding, GPOINTER_TO_INT(answer));
            g_ptr_array_add(changed, finding);
        }
    }
    return latest && fm_store_save_findings(store, changed, error);
}

static const FmExamined *run_one(FmExaminer *examiner, GBytes *input, double timeout,
                                 FmDeadline deadline, GPtrArray **results)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_clear_pointer(results, g_ptr_array_unref);
    *results = examiner ? fm_examiner_run(examiner, inputs, timeout, deadline, NULL) : NULL;
    const FmExamined *examined = *results ? (*results)->pdata[0] : NULL;
    return examined && examined->end != FM_REPLAY_NOT_RUN ? examined : NULL;
}

/* Returns whether a slow input is settled: it was slow before, is not much slower now, or is filed.
 */
static bool compare_slow(const Compare *compare, const FmHarness *harness, GBytes *input)
{
    FmFindings *tracked = compare->tracked;
    g_autoptr(GError) refusal = NULL;
    FmExaminer *then = fm_base_build_examiner(compare->base, harness, compare->last, &refusal);
    FmExaminer *now = fm_examiners_get(tracked->examiners, harness, compare->last, NULL);
    if (g_error_matches(refusal, FM_ERROR, FM_ERROR_BUILD) && fm_harness_is_written(harness))
        return true;
    g_autoptr(GPtrArray) results = NULL;
    const FmExamined *examined = run_one(then, input, SLOW_SECONDS, compare->last, &results);
    if (examined && examined->crash && !examined->crash->recovered)
        return true;
    double limit = MAX(SLOWER_FACTOR * (examined ? examined->seconds : 0), SLOW_SECONDS);
    if (!(examined = run_one(now, input, limit, compare->last, &results)) ||
        examined->end != FM_REPLAY_TIMEOUT)
        return examined != NULL;
    FM_LOCK(&tracked->lock);
    g_autoptr(FmDedup) dedup = fm_dedup_open(tracked, harness, now, compare->last, NULL);
    const FmFinding *known =
        dedup ? fm_match_finding(dedup->findings, examined->crash, dedup->code) : NULL;
    if (known && known->status != FM_STATUS_FIXED)
        return true;
    examined = dedup && fm_deadline_left(compare->last) > FM_LIMIT_INPUT_SECONDS + 1
                   ? run_one(now, input, 0, compare->last, &results)
                   : NULL;
    return examined && fm_dedup_add(dedup, input, examined, NULL);
}

static int count_slow(const Compare *compare, const GPtrArray *waiting)
{
    int count = 0;
    FM_EACH(const FmHarness, harness, waiting) {
        g_autoptr(GPtrArray) inputs = fm_slow_inputs(compare->tracked->store, harness, NULL);
        for (guint i = 0; inputs && i < inputs->len; i++) {
            g_autofree char *key =
                g_strdup_printf("slow %s %x", harness->name, g_bytes_hash(inputs->pdata[i]));
            if (fm_strings_contain(compare->settled, key))
                continue;
            if (compare->base && compare_slow(compare, harness, inputs->pdata[i]))
                fm_strings_add(compare->settled, key, NULL);
            else
                count++;
        }
    }
    return count;
}

/* The harnesses that the base is asked to run. */
static GPtrArray *list_harnesses(const Compare *compare, const GPtrArray *findings,
                                 const GPtrArray *waiting)
{
    GPtrArray *harnesses = g_ptr_array_new();
    FM_EACH(FmFinding, finding, findings) {
        if (is_compared(finding) && fm_finding_is_open(finding) &&
            finding->introduced == FM_INTRODUCED_UNKNOWN && finding->input)
            g_ptr_array_add(harnesses, &finding->harness);
        FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
            if (is_compared(finding) && occurrence->route &&
                !recall(compare->tracked, finding, occurrence->route) &&
                !fm_strings_contain(compare->settled, occurrence->route))
                g_ptr_array_add(harnesses,
                                occurrence->harness ? occurrence->harness : &finding->harness);
        }
    }
    FM_EACH(FmHarness, harness, waiting) {
        if (fm_slow_count(compare->tracked->store, harness) > 0)
            g_ptr_array_add(harnesses, harness);
    }
    return harnesses;
}

static gboolean is_same_harness(const void *one, const void *other)
{
    return fm_examiners_same_harness(one, other);
}

/* A base that is not needed for the gate may fail to build. */
static FmBaseBuild *build_base(FmComparison *comparison, const GPtrArray *harnesses, bool is_needed)
{
    const FmCompareOptions *options = &comparison->options;
    if (comparison->base_problem)
        return NULL;
    fm_log_info("Building the base, %.12s", options->base);
    FmDeadline deadline = fm_deadline_in(options->build_timeout);
    g_autoptr(GError) error = NULL;
    FmBaseBuild *base = fm_base_build_open(options, options->base, "base", deadline, &error);
    if (!base && !is_needed)
        return NULL;
    if (!base) {
        comparison->base_problem = g_strdup_printf("The base, %.12s, could not be built: %s",
                                                   options->base, error->message);
        fm_log_warn("%s", comparison->base_problem);
        return NULL;
    }
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    FM_EACH(FmHarness, harness, harnesses) {
        if (!g_ptr_array_find_with_equal_func(built, harness, is_same_harness, NULL)) {
            g_ptr_array_add(built, harness);
            fm_base_build_examiner(base, harness, deadline, NULL);
        }
    }
    for (guint i = comparison->unbuilt->len; i-- > 0;) {
        if (fm_base_build_builds_harness(base, comparison->unbuilt->pdata[i], deadline))
            g_ptr_array_remove_index(comparison->unbuilt, i);
    }
    for (guint i = comparison->uncompiled->len; i-- > 0;) {
        if (!fm_base_build_compiles(base, comparison->uncompiled->pdata[i]))
            g_ptr_array_remove_index(comparison->uncompiled, i);
    }
    return base;
}

static bool bisect(const Compare *compare, const FmCompareOptions *options, GError **error)
{
    FmStore *store = compare->tracked->store;
    g_autoptr(GPtrArray) findings = fm_store_findings(store, error);
    g_autoptr(GPtrArray) introduced = g_ptr_array_new();
    for (guint i = 0; findings && i < findings->len; i++) {
        FmFinding *finding = findings->pdata[i];
        if (finding->introduced == FM_INTRODUCED_YES &&
            fm_strings_add_once(compare->settled, finding->id)) {
            g_clear_pointer(&finding->introduced_by, g_free);
            g_ptr_array_add(introduced, finding);
        }
    }
    if (introduced->len > 0)
        fm_bisect(introduced, options, compare->deadline);
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    FM_EACH(const FmFinding, finding, introduced) {
        g_autoptr(FmFinding) latest = fm_store_finding(store, finding->id, error);
        if (latest)
            fm_text_set(&latest->introduced_by, finding->introduced_by);
        if (!latest || !fm_store_save_finding(store, latest, error))
            return false;
    }
    return findings != NULL;
}

bool fm_compare_with_base(FmFindings *tracked, const GPtrArray *waiting, FmComparison *comparison,
                          FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(tracked->store, error);
    if (!findings)
        return false;
    Compare compare = {tracked, comparison->settled};
    g_autoptr(GPtrArray) harnesses = list_harnesses(&compare, findings, waiting);
    comparison->slow = 0;
    bool compares_results =
        comparison->reaching && fm_strings_add_once(comparison->settled, "results");
    bool needs_base = harnesses->len + comparison->unbuilt->len + comparison->uncompiled->len > 0;
    if (!needs_base && !compares_results) {
        compare.deadline = compare.last = deadline;
        return compare_known(&compare, error);
    }

    FmDeadline start = fm_deadline_in(0);
    double left = fm_deadline_left(deadline);
    g_autoptr(FmBaseBuild) base = compare.base = build_base(comparison, harnesses, needs_base);
    if (base && compares_results &&
        !fm_differential_run(tracked, base, comparison, fm_deadline_in(RESULTS_SECONDS), error))
        return false;
    comparison->build_seconds = fm_seconds_since(start);
    compare.deadline = fm_deadline_in(left / 2);
    compare.last = fm_deadline_in(left + GRACE_SECONDS);
    if (!compare_new(&compare, error))
        return false;
    comparison->slow = count_slow(&compare, waiting);
    return compare_new(&compare, error) && compare_known(&compare, error) &&
           (!base || bisect(&compare, &comparison->options, error));
}
