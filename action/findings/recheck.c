#include "findings/recheck.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "findings/dedup.h"
#include "findings/match.h"
#include "oracle/verdict.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

enum {
    CLEAN_REPLAYS = 3
};
#define HANG_GLANCE_SECONDS 0.5

typedef enum {
    UNREPLAYED,
    PRESENT,
    MASKED, /* another crash ends its input */
    GONE,
} Presence;

typedef struct {
    FmFinding *finding;
    FmHarness *harness; /* that it is replayed under */
    FmExaminer *examiner;
    GPtrArray *inputs;  /* of the last replays */
    GPtrArray *results; /* FmExamined, likewise */
    Presence presence;
    const FmCrash *crash; /* among `results`, where it is present, as is `input` */
    GBytes *input;
    bool is_refiled;
    GError *error;
} Check;

typedef struct {
    FmFindings *tracked;
    const GPtrArray *findings;
    FmDeadline deadline;
} Recheck;

static void check_free(void *data)
{
    Check *check = data;
    fm_harness_free(check->harness);
    g_clear_pointer(&check->inputs, g_ptr_array_unref);
    g_clear_pointer(&check->results, g_ptr_array_unref);
    g_clear_error(&check->error);
    g_free(check);
}

const FmCrash *fm_recheck_recognise(const FmFinding *finding, const FmExamined *examined,
                                    FmCode *code)
{
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (fm_match_belongs(finding, crash))
            return crash;
    }
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (fm_fingerprint_continues(&finding->crash, crash, code))
            return crash;
    }
    return NULL;
}

/* Whether a crash that only resembles this finding's is exactly that of another open one. */
static bool belongs_elsewhere(const Recheck *recheck, const Check *check, const FmCrash *crash,
                              FmCode *code)
{
    const FmFinding *owner = fm_match_finding(recheck->findings, crash, code);
    return owner && owner != check->finding && fm_finding_is_open(owner) &&
           g_strcmp0(crash->statement, check->finding->crash.statement) != 0 &&
           !fm_match_belongs(check->finding, crash);
}

/* Takes `inputs`, replays them and sets `presence`. */
static void look(const Recheck *recheck, Check *check, GPtrArray *inputs, double timeout)
{
    g_clear_pointer(&check->inputs, g_ptr_array_unref);
    g_clear_pointer(&check->results, g_ptr_array_unref);
    check->inputs = fm_inputs_new();
    fm_inputs_add_all(check->inputs, inputs);
    G_GNUC_UNUSED g_autoptr(GPtrArray) borrowed = inputs;
    check->results =
        fm_examiner_run(check->examiner, inputs, timeout, recheck->deadline, &check->error);
    check->presence = check->results && inputs->len > 0 ? GONE : UNREPLAYED;
    g_autoptr(FmCode) code = fm_code_new(fm_build_project(recheck->tracked->build)->root);
    bool is_leak = g_strcmp0(check->finding->crash.type, "memory-leak") == 0;
    for (guint i = 0; check->results && i < inputs->len && check->presence != PRESENT; i++) {
        const FmExamined *examined = check->results->pdata[i];
        check->crash = fm_recheck_recognise(check->finding, examined, code);
        check->input = inputs->pdata[i];
        if (check->crash && !belongs_elsewhere(recheck, check, check->crash, code))
            check->presence = PRESENT;
        else if (examined->crash && !examined->crash->recovered)
            check->presence = MASKED;
        else if (examined->end == FM_REPLAY_NOT_RUN || (is_leak && examined->leak_check_failed))
            check->presence = UNREPLAYED;
    }
}

static void run_check(void *item, void *data)
{
    Check *check = item;
    const Recheck *recheck = data;
    const FmFinding *finding = check->finding;
    if (fm_deadline_passed(recheck->deadline))
        return;
    check->examiner = fm_examiners_get(recheck->tracked->examiners, check->harness,
                                       recheck->deadline, &check->error);
    if (!check->examiner)
        return;
    if (finding->status == FM_STATUS_FIXED) {
        look(recheck, check, fm_findings_inputs(finding, 1, false), 0);
        return;
    }
    /* The same sources hang for the same ten seconds, so a glance shows that it is still there. */
    bool glance =
        g_strcmp0(finding->crash.type, "timeout") == 0 &&
        g_strcmp0(finding->digest, fm_build_project(recheck->tracked->build)->digest) == 0;
    GPtrArray *reproducer = fm_findings_inputs(finding, 1, false);
    g_ptr_array_set_size(reproducer, MIN(reproducer->len, 1));
    look(recheck, check, reproducer, glance ? HANG_GLANCE_SECONDS : 0);
    if (check->presence != PRESENT && !check->error)
        look(recheck, check, fm_findings_inputs(finding, CLEAN_REPLAYS, true), 0);
}

static FmStatus status_if_open(const FmFinding *finding)
{
    bool is_fresh = finding->status == FM_STATUS_NEW || finding->status == FM_STATUS_REGRESSED;
    return is_fresh && !finding->reported ? finding->status : FM_STATUS_KNOWN;
}

/* Undefined behaviour that now ends in a crash, or calls that were not tested, are filed afresh. */
static bool needs_review(const Check *check)
{
    const FmFinding *finding = check->finding;
    if (finding->evidence.calls == FM_CALLS_UNTESTED)
        return true;
    return finding->rule_verdict == FM_VERDICT_LIBRARY_HARDENING &&
           fm_verdict_accuses(fm_kind_harm(check->crash)) &&
           fm_kind_is_graver(check->crash, &finding->crash);
}

static void note_present(FmFindings *tracked, Check *check)
{
    FmFinding *finding = check->finding;
    if (check->input != finding->input) {
        g_autoptr(GBytes) old = finding->input;
        g_autofree char *route = fm_crash_route(check->crash);
        finding->input = g_bytes_ref(check->input);
        finding->minimised = false;
        finding->evidence.end_byte = 0;
        if (g_ptr_array_remove(finding->variants, check->input))
            fm_findings_add_variant(finding, old);
        fm_match_remove_occurrence(finding, route);
    }
    check->is_refiled = needs_review(check);
    /* One that came back from an issue has no stack yet, and has had its red run. */
    bool was_sure = fm_verdict_accuses(finding->rule_verdict) || finding->recalled;
    if (check->is_refiled)
        fm_text_set(&finding->crash.id, check->crash->id);
    else
        fm_findings_take_crash(finding, check->crash, fm_build_project(tracked->build));
    if (finding->status == FM_STATUS_FIXED) {
        g_clear_pointer(&finding->introduced_by, g_free);
        g_clear_pointer(&finding->patch, fm_patch_free);
        fm_findings_mark(tracked, finding, FM_STATUS_REGRESSED, "regressed");
    } else if (!was_sure && fm_verdict_accuses(finding->rule_verdict)) {
        fm_findings_mark(tracked, finding, FM_STATUS_NEW, "upgraded");
    }
}

/* Its occurrences under other harnesses were not replayed, so triage gets them. */
static bool note_gone(FmFindings *tracked, FmFinding *finding, GError **error)
{
    fm_findings_mark(tracked, finding, FM_STATUS_FIXED, "fixed");
    FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
        g_autoptr(GPtrArray) inputs = g_ptr_array_new();
        g_ptr_array_add(inputs, occurrence->input);
        if (occurrence->harness && occurrence->harness->name && occurrence->input &&
            !fm_store_add_pending(tracked->store, occurrence->harness->name, inputs, error))
            return false;
    }
    return true;
}

static void note_unreplayed(FmFindings *tracked, const Check *check)
{
    const char *id = check->finding->id;
    fm_strings_add(tracked->unreplayed, id, NULL);
    if (check->presence == MASKED)
        fm_log_warn("Finding %s stays open: its input now fails in another way.", id);
    else if (g_error_matches(check->error, FM_ERROR, FM_ERROR_BUILD))
        fm_log_warn("Finding %s stays open: the harness that found it no longer builds. "
                    "`fuzzmend reproduce %s` shows why.",
                    id, id);
    else if (check->error && !g_error_matches(check->error, FM_ERROR, FM_ERROR_TIMEOUT))
        fm_log_warn("Finding %s stays open: %s", id, check->error->message);
    else
        fm_log_warn("Some findings stay open without a replay, for which there was no time.");
}

static bool conclude(FmFindings *tracked, Check *check, GError **error)
{
    FmFinding *finding = check->finding;
    if (check->presence == PRESENT)
        note_present(tracked, check);
    else if (finding->status == FM_STATUS_FIXED)
        return true;
    else if (check->presence == GONE)
        return note_gone(tracked, finding, error);
    else if (finding->status != FM_STATUS_DISMISSED)
        note_unreplayed(tracked, check);
    return true;
}

/* Files what else the inputs of a finding have run into. */
static bool file_others(FmFindings *tracked, const Check *check, FmDeadline deadline,
                        GError **error)
{
    if (!check->results || (check->presence == PRESENT && !check->is_refiled))
        return true;
    g_autoptr(FmDedup) dedup =
        fm_dedup_open(tracked, check->harness, check->examiner, deadline, error);
    for (guint i = 0; dedup && i < check->inputs->len; i++) {
        if (!fm_dedup_add(dedup, check->inputs->pdata[i], check->results->pdata[i], error))
            return false;
    }
    return dedup && fm_dedup_save(dedup, error);
}

/* Carries each finding's status over into this run, and lists those to replay, open ones first. */
static bool plan_checks(FmFindings *tracked, const GPtrArray *findings, GPtrArray *checks,
                        GError **error)
{
    g_autoptr(GPtrArray) carried = g_ptr_array_new();
    FM_EACH(FmFinding, finding, findings) {
        bool fixed = finding->status == FM_STATUS_FIXED;
        if (!fixed)
            fm_findings_mark(tracked, finding, status_if_open(finding), NULL);
        if (!fixed || finding->introduced != FM_INTRODUCED_UNKNOWN)
            g_ptr_array_add(carried, finding);
        finding->introduced = FM_INTRODUCED_UNKNOWN;
        if (!finding->input)
            continue;
        /* A dismissed one is replayed so that it follows edits to its code, unless that is slow. */
        if (fixed ? fm_finding_is_doubtful(finding)
                  : finding->status == FM_STATUS_DISMISSED && finding->crash.sampled)
            continue;
        Check check = {finding, fm_examiners_harness_for(finding, tracked->build, tracked->store)};
        check.presence = check.harness ? UNREPLAYED : GONE;
        g_ptr_array_insert(checks, fm_finding_is_open(finding) ? 0 : -1,
                           g_memdup2(&check, sizeof check));
    }
    return fm_store_save_findings(tracked->store, carried, error);
}

bool fm_recheck_findings(FmFindings *tracked, FmDeadline deadline, GError **error)
{
    FM_LOCK(&tracked->lock);
    g_autoptr(GPtrArray) findings = fm_store_findings(tracked->store, error);
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func(check_free);
    if (!findings || !plan_checks(tracked, findings, checks, error))
        return false;
    g_autoptr(GPtrArray) runnable = g_ptr_array_new();
    FM_EACH(Check, check, checks) {
        if (check->harness)
            g_ptr_array_add(runnable, check);
    }
    fm_parallel_each(runnable, tracked->options.jobs, run_check,
                     &(Recheck){tracked, findings, deadline});
    g_autoptr(GPtrArray) replayed = g_ptr_array_new();
    FM_EACH(Check, check, checks) {
        if (check->presence == PRESENT ||
            (check->presence == GONE && check->finding->status != FM_STATUS_FIXED))
            g_ptr_array_add(replayed, check->finding);
        if (!conclude(tracked, check, error))
            return false;
    }
    if (!fm_store_save_findings(tracked->store, replayed, error))
        return false;
    FM_EACH(const Check, check, checks) {
        if (!file_others(tracked, check, deadline, error))
            return false;
    }
    return true;
}

static bool has_function(const FmProject *project, FmCode *code, const FmFinding *finding)
{
    const char *digest = finding->crash.function_digest;
    if (!digest ||
        (finding->location.path && fm_code_has_digest(code, finding->location.path, digest)))
        return true;
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->path && fm_code_has_digest(code, unit->path, digest))
            return true;
    }
    return false;
}

bool fm_recheck_unseen(FmFindings *tracked, GError **error)
{
    FM_LOCK(&tracked->lock);
    const FmProject *project = fm_build_project(tracked->build);
    g_autoptr(FmCode) code = fm_code_new(project->root);
    g_autoptr(GPtrArray) findings = fm_store_findings(tracked->store, error);
    g_autoptr(GPtrArray) closed = g_ptr_array_new();
    for (guint i = 0; findings && i < findings->len; i++) {
        FmFinding *finding = findings->pdata[i];
        if (!finding->input && fm_finding_is_open(finding) &&
            !has_function(project, code, finding)) {
            fm_findings_mark(tracked, finding, FM_STATUS_FIXED, "fixed");
            g_ptr_array_add(closed, finding);
        }
    }
    return findings && fm_store_save_findings(tracked->store, closed, error);
}
