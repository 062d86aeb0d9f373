#include "findings/queue.h"

#include "base/limits.h"
#include "base/lock.h"
#include "findings/dedup.h"
#include "findings/match.h"
#include "sandbox/sequence.h"
#include "triage/kind.h"
#include "triage/site.h"

/* The first look at an input is a glance. Only a slow one that is not a known hang gets more. */
#define GLANCE_SECONDS 0.15
#define GLANCE_SECONDS_PER_MIB 2.0
#define SHORT_LOOK_SECONDS 2.0
#define SLOW_BUDGET_SECONDS 30.0
#define HANG_SHARE 0.1 /* of the time left, for showing new hangs once one is shown */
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

static bool is_known_hang(const FmDedup *dedup, const FmCrash *glance)
{
    FM_EACH(const FmFinding, finding, dedup->findings) {
        const FmFrame *site = fm_crash_site(&finding->crash);
        if (finding->status == FM_STATUS_FIXED ||
            (fm_finding_is_doubtful(finding) &&
             !fm_examiners_same_harness(&finding->harness, dedup->harness)))
            continue;
        if (g_strcmp0(finding->crash.id, glance->id) == 0 ||
            (finding->crash.sampled && site && site->owner == FM_OWNER_PROJECT &&
             fm_site_stack_has(glance->stack, site->function)))
            return true;
    }
    return false;
}

static bool settle_slow(FmDedup *dedup, GBytes *input, const FmCrash *glance, FmQueued *fate,
                        GError **error)
{
    *fate = is_known_hang(dedup, glance) ? FM_QUEUE_FILED : FM_QUEUE_SLOW;
    if (*fate == FM_QUEUE_FILED || dedup->tracked->slow_seconds > SLOW_BUDGET_SECONDS ||
        dedup->tracked->hang_seconds > HANG_SHARE * fm_deadline_left(dedup->deadline))
        return true;
    bool in_full = fm_deadline_left(dedup->deadline) > FM_LIMIT_INPUT_SECONDS + 1;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results = fm_examiner_run(
        dedup->examiner, inputs, in_full ? 0 : SHORT_LOOK_SECONDS, dedup->deadline, error);
    if (!results)
        return false;
    const FmExamined *examined = results->pdata[0];
    if (!examined->crash || fm_match_finding(dedup->findings, examined->crash, dedup->code))
        dedup->tracked->slow_seconds += examined->seconds;
    else
        dedup->tracked->hang_seconds += examined->seconds;
    if (examined->end == FM_REPLAY_NOT_RUN || (examined->end == FM_REPLAY_TIMEOUT && !in_full))
        return true;
    *fate = examined->crash ? FM_QUEUE_FILED : FM_QUEUE_CLEAN;
    return fm_dedup_add(dedup, input, examined, error);
}

/* A sequence comes from an engine that saw it crash, so one clean replay does not settle it. */
static bool settle_unrepeated(FmDedup *dedup, GBytes *input, FmQueued *fate, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    while (inputs->len < FURTHER_TRIES)
        g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results =
        fm_examiner_run(dedup->examiner, inputs, SHORT_LOOK_SECONDS, dedup->deadline, error);
    if (!results)
        return false;
    *fate = FM_QUEUE_FILED;
    FM_EACH(const FmExamined, examined, results) {
        if (examined->end != FM_REPLAY_TIMEOUT && shows_crash(examined))
            return fm_dedup_add(dedup, input, examined, error);
    }
    return fm_dedup_add_unrepeated(dedup, input, error);
}

static int by_size(const void *one, const void *other, void *data)
{
    const GPtrArray *inputs = data;
    gsize size = g_bytes_get_size(inputs->pdata[*(const guint *)one]);
    gsize other_size = g_bytes_get_size(inputs->pdata[*(const guint *)other]);
    return (size > other_size) - (size < other_size);
}

bool fm_queue_batch(FmFindings *tracked, const FmHarness *harness, const GPtrArray *inputs,
                    FmQueued *fates, FmDeadline deadline, GError **error)
{
    FmExaminer *examiner = fm_examiners_get(tracked->examiners, harness, deadline, error);
    g_autoptr(GPtrArray) results =
        examiner ? fm_examiner_run(examiner, inputs, glance_for(inputs), deadline, error) : NULL;
    if (!results)
        return false;
    /* The smallest input of a bug comes first, and so becomes its reproducer. */
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < inputs->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_size, (void *)inputs);

    FM_LOCK(&tracked->lock);
    g_autoptr(FmDedup) dedup = fm_dedup_open(tracked, harness, examiner, deadline, error);
    if (!dedup)
        return false;
    for (guint i = 0, late = 0; i < order->len; i++) {
        guint at = g_array_index(order, guint, i);
        const FmExamined *examined = results->pdata[at];
        if (examined->end == FM_REPLAY_NOT_RUN || examined->end == FM_REPLAY_TIMEOUT)
            continue;
        /* Filing a new crash takes replays, for which there is no time past the deadline. */
        if (examined->crash && fm_deadline_passed(deadline) && !fm_stop_requested() &&
            !fm_match_finding(dedup->findings, examined->crash, dedup->code) && late++ >= MOST_LATE)
            continue;
        if (!fm_dedup_add(dedup, inputs->pdata[at], examined, error))
            return false;
        fates[at] = examined->crash ? FM_QUEUE_FILED : FM_QUEUE_CLEAN;
        if (!shows_crash(examined) && fm_sequence_length(inputs->pdata[at]) > 0 &&
            !settle_unrepeated(dedup, inputs->pdata[at], &fates[at], error))
            return false;
    }
    for (guint i = 0; i < order->len; i++) {
        guint at = g_array_index(order, guint, i);
        const FmExamined *examined = results->pdata[at];
        if (examined->end == FM_REPLAY_TIMEOUT &&
            !settle_slow(dedup, inputs->pdata[at], examined->crash, &fates[at], error))
            return false;
    }
    return fm_dedup_save(dedup, error);
}
