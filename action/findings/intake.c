#include "findings/intake.h"

#include "base/limits.h"
#include "base/lock.h"
#include "findings/dedup.h"
#include "findings/filing.h"
#include "sandbox/sequence.h"
#include "triage/kind.h"
#include "triage/site.h"

/* The first look at an input is a glance. Only a slow one that is not a known hang gets more. */
#define GLANCE_SECONDS 0.15
#define GLANCE_SECONDS_PER_MIB 2.0
#define SHORT_LOOK_SECONDS 2.0
#define SLOW_BUDGET_SECONDS 30.0
#define FURTHER_TRIES 8
#define MOST_LATE 8

static bool shows_crash(const FmExamined *examined)
{
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (!crash->recovered || fm_kind_harm(crash) == FM_VERDICT_VULNERABILITY)
            return true;
    }
    return false;
}

static double glance_for(const GPtrArray *inputs)
{
    gsize largest = 0;
    FM_EACH(GBytes, input, inputs)
        largest = MAX(largest, g_bytes_get_size(input));
    return MIN(GLANCE_SECONDS + GLANCE_SECONDS_PER_MIB * (double)largest / FM_MIB,
               SHORT_LOOK_SECONDS);
}

static bool is_known_hang(const FmFiling *filing, const FmCrash *glance)
{
    FM_EACH(const FmFinding, finding, filing->findings) {
        const FmFrame *site = fm_crash_site(&finding->crash);
        if (finding->status == FM_STATUS_FIXED ||
            (fm_finding_is_doubtful(finding) &&
             !fm_harness_is_same(&finding->harness, filing->harness)))
            continue;
        if (g_strcmp0(finding->crash.id, glance->id) == 0 ||
            (finding->crash.sampled && site && site->owner == FM_OWNER_PROJECT &&
             fm_stack_has_function(glance->stack, site->function)))
            return true;
    }
    return false;
}

static bool settle_slow(FmFiling *filing, GBytes *input, const FmCrash *glance, FmIntake *fate,
                        GError **error)
{
    *fate = is_known_hang(filing, glance) ? FM_INTAKE_FILED : FM_INTAKE_SLOW;
    if (*fate == FM_INTAKE_FILED || filing->book->slow_seconds > SLOW_BUDGET_SECONDS)
        return true;
    bool in_full = fm_deadline_left(filing->deadline) > FM_LIMIT_INPUT_SECONDS + 1;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results = fm_examiner_run(
        filing->examiner, inputs, in_full ? 0 : SHORT_LOOK_SECONDS, filing->deadline, error);
    if (!results)
        return false;
    const FmExamined *examined = results->pdata[0];
    if (!examined->crash || fm_dedup_match(filing->findings, examined->crash, filing->code))
        filing->book->slow_seconds += examined->seconds;
    if (examined->end == FM_REPLAY_NOT_RUN || (examined->end == FM_REPLAY_TIMEOUT && !in_full))
        return true;
    *fate = examined->crash ? FM_INTAKE_FILED : FM_INTAKE_CLEAN;
    return fm_filing_add(filing, input, examined, error);
}

/* A sequence comes from an engine that saw it crash, so one clean replay does not settle it. */
static bool settle_unrepeated(FmFiling *filing, GBytes *input, FmIntake *fate, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    while (inputs->len < FURTHER_TRIES)
        g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results =
        fm_examiner_run(filing->examiner, inputs, SHORT_LOOK_SECONDS, filing->deadline, error);
    if (!results)
        return false;
    *fate = FM_INTAKE_FILED;
    FM_EACH(const FmExamined, examined, results) {
        if (examined->end != FM_REPLAY_TIMEOUT && shows_crash(examined))
            return fm_filing_add(filing, input, examined, error);
    }
    return fm_filing_add_unrepeated(filing, input, error);
}

static int by_size(const void *one, const void *other, void *data)
{
    const GPtrArray *inputs = data;
    gsize size = g_bytes_get_size(inputs->pdata[*(const guint *)one]);
    gsize other_size = g_bytes_get_size(inputs->pdata[*(const guint *)other]);
    return (size > other_size) - (size < other_size);
}

bool fm_intake_batch(FmBook *book, const FmHarness *harness, const GPtrArray *inputs,
                     FmIntake *fates, FmDeadline deadline, GError **error)
{
    FmExaminer *examiner = fm_examiners_get(book->examiners, harness, deadline, error);
    g_autoptr(GPtrArray) results =
        examiner ? fm_examiner_run(examiner, inputs, glance_for(inputs), deadline, error) : NULL;
    if (!results)
        return false;
    /* The smallest input of a bug comes first, and so becomes its reproducer. */
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < inputs->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_size, (void *)inputs);

    FM_LOCK(&book->lock);
    g_autoptr(FmFiling) filing = fm_filing_open(book, harness, examiner, deadline, error);
    if (!filing)
        return false;
    for (guint i = 0, late = 0; i < order->len; i++) {
        guint at = g_array_index(order, guint, i);
        const FmExamined *examined = results->pdata[at];
        if (examined->end == FM_REPLAY_NOT_RUN || examined->end == FM_REPLAY_TIMEOUT)
            continue;
        /* Filing a new crash takes replays, for which there is no time past the deadline. */
        if (examined->crash && fm_deadline_passed(deadline) && !fm_stop_requested() &&
            !fm_dedup_match(filing->findings, examined->crash, filing->code) && late++ >= MOST_LATE)
            continue;
        if (!fm_filing_add(filing, inputs->pdata[at], examined, error))
            return false;
        fates[at] = examined->crash ? FM_INTAKE_FILED : FM_INTAKE_CLEAN;
        if (!shows_crash(examined) && fm_sequence_length(inputs->pdata[at]) > 0 &&
            !settle_unrepeated(filing, inputs->pdata[at], &fates[at], error))
            return false;
    }
    for (guint i = 0; i < order->len; i++) {
        guint at = g_array_index(order, guint, i);
        const FmExamined *examined = results->pdata[at];
        if (examined->end == FM_REPLAY_TIMEOUT &&
            !settle_slow(filing, inputs->pdata[at], examined->crash, &fates[at], error))
            return false;
    }
    return fm_filing_save(filing, error);
}
