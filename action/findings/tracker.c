#include "findings/tracker.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "findings/compare.h"
#include "findings/import.h"
#include "findings/queue.h"
#include "findings/recheck.h"
#include "findings/shrink.h"
#include "findings/slow.h"

enum {
    BATCH = 64,
};

/* Guesses, for the time to keep back: for each harness with pending inputs, and for each of those.
 */
#define TRIAGE_SECONDS 2.0
#define INPUT_SECONDS 0.05
/* A new crash of a written harness is tested for misuse, which takes compiles. */
#define REVIEW_SECONDS 0.8
#define LONGEST_REVIEW_SECONDS 5.0
#define MOST_REVIEWS 20
/* The thread minimises for this share of the time left at most, since a crash may be waiting. */
#define SHRINK_SHARE 0.4

/* An input of a harness that the store does not know by its name. */
typedef struct {
    FmHarness *harness;
    GBytes *input;
} Stray;

struct FmTracker {
    FmFindings tracked;
    GThread *thread;
    GMutex lock; /* for the rest */
    GCond changed;
    GPtrArray *queue;     /* FmHarness that may have pending inputs, taken in turn */
    GPtrArray *submitted; /* all that were ever in it */
    GQueue strays;        /* Stray */
    FmDeadline deadline;
    double input_seconds; /* what an input has lately taken */
    bool busy;
    bool is_shrinking;
    bool may_shrink;
    bool closing;
    GError *error;
};

/* Triages one batch of a harness's pending inputs. `*more` says whether another is worth a try. */
static bool triage_pending(FmFindings *tracked, const FmHarness *harness, FmDeadline deadline,
                           guint *count, bool *more, GError **error)
{
    g_autoptr(GPtrArray) inputs = fm_store_pending(tracked->store, harness->name, BATCH, error);
    if (!inputs || inputs->len == 0)
        return inputs != NULL;
    FmQueued fates[BATCH] = {FM_QUEUE_NOT_RUN};
    if (!fm_queue_batch(tracked, harness, inputs, fates, deadline, error))
        return false;
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    for (guint i = 0; i < inputs->len; i++) {
        if (fates[i] == FM_QUEUE_NOT_RUN && fm_deadline_passed(deadline))
            continue;
        g_ptr_array_add(done, inputs->pdata[i]);
        /* With time left, one that was not run broke a tool, as it would again in this run. */
        if (fates[i] == FM_QUEUE_SLOW || fates[i] == FM_QUEUE_NOT_RUN)
            g_ptr_array_add(slow, inputs->pdata[i]);
        g_atomic_int_add(&tracked->unreadable, fates[i] == FM_QUEUE_NOT_RUN);
        if (fates[i] == FM_QUEUE_SLOW)
            fm_log_warn("Some slow inputs could not be given the %d s that would show a hang. They "
                        "are kept for the next run; a longer --time helps.",
                        FM_LIMIT_INPUT_SECONDS);
    }
    *count = done->len;
    *more = inputs->len == BATCH || done->len < inputs->len;
    return fm_slow_put_off(tracked->store, harness, slow, error) &&
           fm_store_remove_pending(tracked->store, harness->name, done, error);
}

static FmHarness *find_named(const GPtrArray *harnesses, const char *name)
{
    FM_EACH(FmHarness, harness, harnesses) {
        if (strcmp(harness->name, name) == 0)
            return harness;
    }
    return NULL;
}

/* Returns whether the list had none of its name. */
static bool put_named(GPtrArray *harnesses, const FmHarness *harness)
{
    FmHarness *old = find_named(harnesses, harness->name);
    if (old)
        fm_record_assign(&fm_harness_type, old, harness);
    else
        g_ptr_array_add(harnesses, fm_harness_copy(harness));
    return !old;
}

static bool has_work(const FmTracker *tracker)
{
    return tracker->queue->len + tracker->strays.length > 0 && !tracker->error &&
           !fm_deadline_passed(tracker->deadline);
}

/* With the lock held. Takes `error`. */
static void note_failure(FmTracker *tracker, const FmHarness *harness, GError *error)
{
    if (g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
        fm_log_warn("The inputs of %s wait for triage: %s", harness->name, error->message);
    else if (!g_error_matches(error, FM_ERROR, FM_ERROR_TIMEOUT) && !tracker->error)
        tracker->error = g_steal_pointer(&error);
    g_clear_error(&error);
}

/* Called with the lock held, which it lets go of while it works. */
static void take_turn(FmTracker *tracker)
{
    g_autoptr(FmHarness) harness = g_ptr_array_steal_index(tracker->queue, 0);
    FmDeadline deadline = tracker->deadline;
    bool more = false;
    GError *error = NULL;
    tracker->busy = true;
    g_mutex_unlock(&tracker->lock);
    guint count = 0;
    FmDeadline start = fm_deadline_in(0);
    triage_pending(&tracker->tracked, harness, deadline, &count, &more, &error);
    g_mutex_lock(&tracker->lock);
    if (count > 0)
        tracker->input_seconds = (tracker->input_seconds +
                                  MIN(fm_seconds_since(start) / count, LONGEST_REVIEW_SECONDS)) /
                                 2;
    tracker->busy = false;
    if (error)
        note_failure(tracker, harness, error);
    else if (more && !find_named(tracker->queue, harness->name))
        g_ptr_array_add(tracker->queue, g_steal_pointer(&harness));
    g_cond_broadcast(&tracker->changed);
}

static void free_stray(void *data)
{
    Stray *stray = data;
    fm_harness_free(stray->harness);
    g_bytes_unref(stray->input);
    g_free(stray);
}

/* Likewise. It stays in the queue meanwhile, so that it counts as untriaged. */
static void take_stray(FmTracker *tracker)
{
    Stray *stray = g_queue_peek_head(&tracker->strays);
    FmDeadline deadline = tracker->deadline;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, stray->input);
    FmQueued fate = FM_QUEUE_NOT_RUN;
    g_autoptr(GError) error = NULL;
    g_mutex_unlock(&tracker->lock);
    if (!fm_queue_batch(&tracker->tracked, stray->harness, inputs, &fate, deadline, &error))
        fm_log_warn("a crash of %s was not triaged: %s", stray->harness->name, error->message);
    g_mutex_lock(&tracker->lock);
    g_atomic_int_add(&tracker->tracked.unreadable,
                     fate == FM_QUEUE_NOT_RUN && !stray->harness->tracks_uninitialised);
    free_stray(g_queue_pop_head(&tracker->strays));
    g_cond_broadcast(&tracker->changed);
}

/* Likewise. */
static void shrink_one(FmTracker *tracker)
{
    FmDeadline deadline = fm_deadline_share(tracker->deadline, SHRINK_SHARE);
    guint count = 1;
    tracker->is_shrinking = true;
    g_mutex_unlock(&tracker->lock);
    bool ok = fm_shrink_findings(&tracker->tracked, 1, &count, deadline, NULL);
    g_mutex_lock(&tracker->lock);
    tracker->is_shrinking = false;
    tracker->may_shrink = tracker->may_shrink && ((ok && count > 0) || tracker->queue->len > 0);
    g_cond_broadcast(&tracker->changed);
}

static void *work(void *data)
{
    FmTracker *tracker = data;
    FM_LOCK(&tracker->lock);
    while (!tracker->closing) {
        if (has_work(tracker) && tracker->strays.length > 0)
            take_stray(tracker);
        else if (has_work(tracker))
            take_turn(tracker);
        else if (tracker->may_shrink && !tracker->error &&
                 fm_deadline_left(tracker->deadline) > TRIAGE_SECONDS * 2)
            shrink_one(tracker);
        else
            g_cond_wait(&tracker->changed, &tracker->lock);
    }
    return NULL;
}

static GPtrArray *remember(FmStore *store)
{
    GPtrArray *findings = fm_store_default_findings(store, NULL);
    for (guint i = findings ? findings->len : 0; i-- > 0;) {
        if (((const FmFinding *)findings->pdata[i])->status == FM_STATUS_FIXED)
            g_ptr_array_remove_index(findings, i);
    }
    return findings ? findings : fm_finding_list_new();
}

FmTracker *fm_tracker_new(FmBuild *build, FmStore *store, const FmTrackerOptions *options)
{
    FmTracker *tracker = g_new0(FmTracker, 1);
    tracker->tracked =
        (FmFindings){.build = build,
                     .store = store,
                     .options = *options,
                     .examiners = fm_examiners_new(build),
                     .attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .unreplayed = fm_strings_new(),
                     .remembered = remember(store)};
    tracker->tracked.options.jobs = MAX(options->jobs, 1);
    g_mutex_init(&tracker->tracked.lock);
    g_mutex_init(&tracker->lock);
    g_cond_init(&tracker->changed);
    tracker->queue = fm_harness_list_new();
    tracker->submitted = fm_harness_list_new();
    tracker->thread = g_thread_new("triage", work, tracker);
    return tracker;
}

void fm_tracker_free(FmTracker *tracker)
{
    if (!tracker)
        return;
    g_mutex_lock(&tracker->lock);
    tracker->closing = true;
    g_cond_broadcast(&tracker->changed);
    g_mutex_unlock(&tracker->lock);
    g_thread_join(tracker->thread);

    fm_examiners_free(tracker->tracked.examiners);
    g_hash_table_unref(tracker->tracked.attempts);
    g_ptr_array_unref(tracker->tracked.unreplayed);
    g_ptr_array_unref(tracker->tracked.remembered);
    g_mutex_clear(&tracker->tracked.lock);
    g_queue_clear_full(&tracker->strays, free_stray);
    g_ptr_array_unref(tracker->queue);
    g_ptr_array_unref(tracker->submitted);
    g_clear_error(&tracker->error);
    g_cond_clear(&tracker->changed);
    g_mutex_clear(&tracker->lock);
    g_free(tracker);
}

bool fm_tracker_recheck(FmTracker *tracker, FmDeadline deadline, GError **error)
{
    return fm_recheck_findings(&tracker->tracked, deadline, error);
}

/* With the lock held. */
static void enqueue(FmTracker *tracker, const FmHarness *harness, const GPtrArray *inputs,
                    FmDeadline deadline)
{
    FmStore *store = tracker->tracked.store;
    GError *error = NULL;
    if (inputs && inputs->len > 0)
        fm_store_add_pending(store, harness->name, inputs, &error);
    if (!error && put_named(tracker->submitted, harness))
        fm_slow_resume(store, harness, &error);
    if (error)
        note_failure(tracker, harness, error);
    put_named(tracker->queue, harness);
    tracker->deadline = deadline;
    g_cond_broadcast(&tracker->changed);
}

void fm_tracker_submit(FmTracker *tracker, const FmHarness *harness, const GPtrArray *inputs,
                       FmDeadline deadline)
{
    FM_LOCK(&tracker->lock);
    tracker->may_shrink = true;
    enqueue(tracker, harness, inputs, deadline);
}

bool fm_tracker_drain(FmTracker *tracker, FmDeadline deadline, GError **error)
{
    FM_LOCK(&tracker->lock);
    tracker->deadline = deadline;
    tracker->may_shrink = false;
    g_cond_broadcast(&tracker->changed);
    /* In short waits, since a request to stop wakes nobody. */
    while ((tracker->busy || has_work(tracker)) && !fm_deadline_passed(deadline))
        g_cond_wait_until(&tracker->changed, &tracker->lock, fm_deadline_in(0.1));
    if (tracker->error) {
        g_propagate_error(error, g_steal_pointer(&tracker->error));
        return false;
    }
    return true;
}

bool fm_tracker_import(FmTracker *tracker, const GPtrArray *harnesses, const GPtrArray *inputs,
                       FmDeadline deadline, GError **error)
{
    if (!fm_import_inputs(&tracker->tracked, harnesses, inputs, deadline, error))
        return false;
    FM_LOCK(&tracker->lock);
    FM_EACH(const FmHarness, harness, harnesses)
        enqueue(tracker, harness, NULL, MAX(tracker->deadline, deadline));
    return true;
}

void fm_tracker_submit_stray(FmTracker *tracker, const FmHarness *harness, GBytes *input,
                             FmDeadline deadline)
{
    FM_LOCK(&tracker->lock);
    Stray stray = {fm_harness_copy(harness), g_bytes_ref(input)};
    g_queue_push_tail(&tracker->strays, g_memdup2(&stray, sizeof stray));
    tracker->deadline = deadline;
    g_cond_broadcast(&tracker->changed);
}

bool fm_tracker_shrink(FmTracker *tracker, FmDeadline deadline, GError **error)
{
    guint count = G_MAXUINT;
    bool ok = fm_shrink_findings(&tracker->tracked, tracker->tracked.options.jobs, &count, deadline,
                                 error);
    FM_LOCK(&tracker->lock);
    while (tracker->is_shrinking && !fm_deadline_passed(deadline))
        g_cond_wait_until(&tracker->changed, &tracker->lock, fm_deadline_in(0.1));
    return ok;
}

FmBacklog fm_tracker_backlog(FmTracker *tracker)
{
    FM_LOCK(&tracker->lock);
    FmBacklog backlog = {g_atomic_int_get(&tracker->tracked.unreadable)};
    /* An input that reads uninitialised memory is in the corpus, for the next run to find. */
    for (const GList *each = tracker->strays.head; each; each = each->next) {
        backlog.untriaged += !((const Stray *)each->data)->harness->tracks_uninitialised;
        backlog.seconds += REVIEW_SECONDS;
    }
    FM_EACH(const FmHarness, harness, tracker->submitted) {
        int pending = fm_store_count_pending(tracker->tracked.store, harness->name);
        backlog.untriaged += pending;
        backlog.slow += fm_slow_count(tracker->tracked.store, harness);
        backlog.seconds += pending ? TRIAGE_SECONDS + pending * INPUT_SECONDS : 0;
        if (fm_harness_is_written(harness))
            backlog.seconds +=
                MIN(pending, MOST_REVIEWS) * MAX(REVIEW_SECONDS, tracker->input_seconds);
    }
    return backlog;
}

bool fm_tracker_compare(FmTracker *tracker, FmComparison *comparison, FmDeadline deadline,
                        GError **error)
{
    g_autoptr(GPtrArray) waiting = fm_harness_list_new();
    g_mutex_lock(&tracker->lock);
    fm_record_add_all(&fm_harness_type, waiting, tracker->submitted);
    g_mutex_unlock(&tracker->lock);
    return fm_compare_with_base(&tracker->tracked, waiting, comparison, deadline, error);
}

bool fm_tracker_close_unseen(FmTracker *tracker, GError **error)
{
    return fm_recheck_unseen(&tracker->tracked, error);
}
