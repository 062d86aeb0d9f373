#include "findings/compare.h"

#include "base/lock.h"
#include "base/log.h"
#include "findings/bisect.h"
#include "findings/past.h"

/* The replays on the base decide whether the run fails, so they may overrun by this much. */
#define GRACE_SECONDS 3

/* What is known without the base: the default branch's findings, if it was ever fuzzed. */
typedef struct {
    GPtrArray *findings;
    bool fuzzed;
    int run;
} Memory;

static bool recall(FmStore *store, Memory *memory, GError **error)
{
    g_autoptr(GPtrArray) runs = fm_store_runs(store, error);
    memory->findings = runs ? fm_store_default_findings(store, error) : NULL;
    memory->run = fm_store_run_number(store);
    for (guint i = 0; runs && i < runs->len; i++)
        memory->fuzzed |= ((const FmRun *)runs->pdata[i])->default_branch;
    return memory->findings != NULL;
}

static bool was_known(const Memory *memory, const FmFinding *finding)
{
    const FmFinding *old = fm_finding_find(memory->findings, finding->id);
    /* A push saves its own findings to the default branch, under this run's number. */
    return old && old->status != FM_STATUS_FIXED && old->run != memory->run;
}

static FmIntroduced judge(FmPast *base, const Memory *memory, const FmFinding *finding,
                          FmDeadline deadline)
{
    if (!base) {
        if (was_known(memory, finding))
            return FM_INTRODUCED_NO;
        return memory->fuzzed ? FM_INTRODUCED_YES : FM_INTRODUCED_UNKNOWN;
    }
    FmPastAnswer answer = fm_past_ask(base, finding, deadline);
    if (answer != FM_PAST_UNKNOWN)
        return answer == FM_PAST_PRESENT ? FM_INTRODUCED_NO : FM_INTRODUCED_YES;
    if (was_known(memory, finding))
        return FM_INTRODUCED_NO;
    fm_log_warn("Finding %s could not be replayed on the base, so it is not laid to this change.",
                finding->id);
    return FM_INTRODUCED_UNKNOWN;
}

static FmPast *build_base(const FmCompareOptions *options, const Memory *memory,
                          const GPtrArray *findings)
{
    fm_log_info("Building the base, %.12s", options->base);
    FmDeadline deadline = fm_deadline_in(options->build_timeout);
    g_autoptr(GError) error = NULL;
    FmPast *base = fm_past_open(options, options->base, "base", deadline, &error);
    if (!base) {
        fm_log_warn("The base, %.12s, could not be built, so %s: %s", options->base,
                    memory->fuzzed ? "findings are compared with those of the default branch"
                                   : "no finding is laid to this change",
                    error->message);
        return NULL;
    }
    FM_EACH(const FmFinding, finding, findings)
        fm_past_prepare(base, finding, deadline);
    return base;
}

static bool save_all(FmStore *store, const GPtrArray *findings, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    FM_EACH(const FmFinding, finding, findings) {
        g_autoptr(FmFinding) latest = fm_store_finding(store, finding->id, error);
        if (!latest)
            return false;
        latest->introduced = finding->introduced;
        fm_text_set(&latest->introduced_by, finding->introduced_by);
        if (!fm_store_save_finding(store, latest, error))
            return false;
    }
    return true;
}

bool fm_compare_with_base(FmStore *store, const FmCompareOptions *options, FmDeadline deadline,
                          double *build_seconds, GError **error)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(store, error);
    Memory memory = {0};
    if (!findings || !recall(store, &memory, error))
        return false;
    G_GNUC_UNUSED g_autoptr(GPtrArray) remembered = memory.findings;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FM_EACH(FmFinding, finding, findings) {
        if (fm_finding_is_open(finding) && finding->verdict != FM_VERDICT_NON_REPRODUCIBLE)
            g_ptr_array_add(open, finding);
    }
    if (open->len == 0)
        return true;
    g_ptr_array_sort(open, fm_finding_by_severity);

    FmDeadline start = fm_deadline_in(0);
    double left = fm_deadline_left(deadline);
    g_autoptr(FmPast) base = build_base(options, &memory, open);
    *build_seconds += fm_seconds_since(start);
    deadline = deadline == FM_NEVER ? deadline : fm_deadline_in(left);

    FmDeadline grace = fm_deadline_in(GRACE_SECONDS);
    g_autoptr(GPtrArray) introduced = g_ptr_array_new();
    FM_EACH(FmFinding, finding, open) {
        finding->introduced = judge(base, &memory, finding, MAX(deadline, grace));
        if (finding->introduced == FM_INTRODUCED_YES && base) {
            g_clear_pointer(&finding->introduced_by, g_free);
            g_ptr_array_add(introduced, finding);
        }
    }
    if (!save_all(store, open, error))
        return false;
    if (introduced->len > 0)
        fm_bisect(introduced, options, deadline);
    return save_all(store, introduced, error);
}
