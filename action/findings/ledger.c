#include "findings/ledger.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "findings/compare.h"
#include "findings/import.h"
#include "findings/intake.h"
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
/* The thread minimises for this share of the time left at most, since a crash may be waiting. */
#define SHRINK_SHARE 0.4

struct FmLedger {
    FmBook book;
    GThread *thread;
    GMutex lock; /* for the rest */
    GCond changed;
    GPtrArray *queue;     /* FmHarness that may have pending inputs, taken in turn */
    GPtrArray *submitted; /* all that were ever in it */
    FmDeadline deadline;
    bool busy;
    bool is_shrinking;
    bool may_shrink;
    bool closing;
    GError *error;
};

/* Triages one batch of a harness's pending inputs. `*more` says whether another is worth a try. */
static bool triage_pending(FmBook *book, const FmHarness *harness, FmDeadline deadline, bool *more,
                           GError **error)
{
    g_autoptr(GPtrArray) inputs = fm_store_pending(book->store, harness->name, BATCH, error);
    if (!inputs || inputs->len == 0)
        return inputs != NULL;
    FmIntake fates[BATCH] = {FM_INTAKE_NOT_RUN};
    if (!fm_intake_batch(book, harness, inputs, fates, deadline, error))
        return false;
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    for (guint i = 0; i < inputs->len; i++) {
        if (fates[i] == FM_INTAKE_NOT_RUN && fm_deadline_passed(deadline))
            continue;
        g_ptr_array_add(done, inputs->pdata[i]);
        /* With time left, one that was not run broke a tool, as it would again in this run. */
        if (fates[i] == FM_INTAKE_SLOW || fates[i] == FM_INTAKE_NOT_RUN)
            g_ptr_array_add(slow, inputs->pdata[i]);
        g_atomic_int_add(&book->unreadable, fates[i] == FM_INTAKE_NOT_RUN);
        if (fates[i] == FM_INTAKE_SLOW)
            fm_log_warn("Some slow inputs could not be given the %d s that would show a hang. They "
                        "are kept for the next run; a longer --time helps.",
                        FM_LIMIT_INPUT_SECONDS);
    }
    *more = inputs->len == BATCH || done->len < inputs->len;
    return fm_slow_put_off(book->store, harness, slow, error) &&
           fm_store_remove_pending(book->store, harness->name, done, error);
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

static bool has_work(const FmLedger *ledger)
{
    return ledger->queue->len > 0 && !ledger->error && !fm_deadline_passed(ledger->deadline);
}

/* With the lock held. Takes `error`. */
static void note_failure(FmLedger *ledger, const FmHarness *harness, GError *error)
{
    if (g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
        fm_log_warn("The inputs of %s wait for triage: %s", harness->name, error->message);
    else if (!g_error_matches(error, FM_ERROR, FM_ERROR_TIMEOUT) && !ledger->error)
        ledger->error = g_steal_pointer(&error);
    g_clear_error(&error);
}

/* Called with the lock held, which it lets go of while it works. */
static void take_turn(FmLedger *ledger)
{
    g_autoptr(FmHarness) harness = g_ptr_array_steal_index(ledger->queue, 0);
    FmDeadline deadline = ledger->deadline;
    bool more = false;
    GError *error = NULL;
    ledger->busy = true;
    g_mutex_unlock(&ledger->lock);
    triage_pending(&ledger->book, harness, deadline, &more, &error);
    g_mutex_lock(&ledger->lock);
    ledger->busy = false;
    if (error)
        note_failure(ledger, harness, error);
    else if (more && !find_named(ledger->queue, harness->name))
        g_ptr_array_add(ledger->queue, g_steal_pointer(&harness));
    g_cond_broadcast(&ledger->changed);
}

/* Likewise. */
static void shrink_one(FmLedger *ledger)
{
    FmDeadline deadline = fm_deadline_share(ledger->deadline, SHRINK_SHARE);
    guint count = 1;
    ledger->is_shrinking = true;
    g_mutex_unlock(&ledger->lock);
    bool ok = fm_shrink_findings(&ledger->book, 1, &count, deadline, NULL);
    g_mutex_lock(&ledger->lock);
    ledger->is_shrinking = false;
    ledger->may_shrink = ledger->may_shrink && ((ok && count > 0) || ledger->queue->len > 0);
    g_cond_broadcast(&ledger->changed);
}

static void *work(void *data)
{
    FmLedger *ledger = data;
    FM_LOCK(&ledger->lock);
    while (!ledger->closing) {
        if (has_work(ledger))
            take_turn(ledger);
        else if (ledger->may_shrink && !ledger->error &&
                 fm_deadline_left(ledger->deadline) > TRIAGE_SECONDS * 2)
            shrink_one(ledger);
        else
            g_cond_wait(&ledger->changed, &ledger->lock);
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

FmLedger *fm_ledger_new(FmBuild *build, FmStore *store, const FmLedgerOptions *options)
{
    FmLedger *ledger = g_new0(FmLedger, 1);
    ledger->book =
        (FmBook){.build = build,
                 .store = store,
                 .options = *options,
                 .examiners = fm_examiners_new(build),
                 .attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .unreplayed = fm_strings_new(),
                 .remembered = remember(store)};
    ledger->book.options.jobs = MAX(options->jobs, 1);
    g_mutex_init(&ledger->book.lock);
    g_mutex_init(&ledger->lock);
    g_cond_init(&ledger->changed);
    ledger->queue = fm_harness_list_new();
    ledger->submitted = fm_harness_list_new();
    ledger->thread = g_thread_new("triage", work, ledger);
    return ledger;
}

void fm_ledger_free(FmLedger *ledger)
{
    if (!ledger)
        return;
    g_mutex_lock(&ledger->lock);
    ledger->closing = true;
    g_cond_broadcast(&ledger->changed);
    g_mutex_unlock(&ledger->lock);
    g_thread_join(ledger->thread);

    fm_examiners_free(ledger->book.examiners);
    g_hash_table_unref(ledger->book.attempts);
    g_ptr_array_unref(ledger->book.unreplayed);
    g_ptr_array_unref(ledger->book.remembered);
    g_mutex_clear(&ledger->book.lock);
    g_ptr_array_unref(ledger->queue);
    g_ptr_array_unref(ledger->submitted);
    g_clear_error(&ledger->error);
    g_cond_clear(&ledger->changed);
    g_mutex_clear(&ledger->lock);
    g_free(ledger);
}

bool fm_ledger_recheck(FmLedger *ledger, FmDeadline deadline, GError **error)
{
    return fm_recheck_findings(&ledger->book, deadline, error);
}

/* With the lock held. */
static void enqueue(FmLedger *ledger, const FmHarness *harness, const GPtrArray *inputs,
                    FmDeadline deadline)
{
    FmStore *store = ledger->book.store;
    GError *error = NULL;
    if (inputs && inputs->len > 0)
        fm_store_add_pending(store, harness->name, inputs, &error);
    if (!error && put_named(ledger->submitted, harness))
        fm_slow_resume(store, harness, &error);
    if (error)
        note_failure(ledger, harness, error);
    put_named(ledger->queue, harness);
    ledger->deadline = deadline;
    g_cond_broadcast(&ledger->changed);
}

void fm_ledger_submit(FmLedger *ledger, const FmHarness *harness, const GPtrArray *inputs,
                      FmDeadline deadline)
{
    FM_LOCK(&ledger->lock);
    ledger->may_shrink = true;
    enqueue(ledger, harness, inputs, deadline);
}

bool fm_ledger_drain(FmLedger *ledger, FmDeadline deadline, GError **error)
{
    FM_LOCK(&ledger->lock);
    ledger->deadline = deadline;
    ledger->may_shrink = false;
    g_cond_broadcast(&ledger->changed);
    /* In short waits, since a request to stop wakes nobody. */
    while ((ledger->busy || has_work(ledger)) && !fm_deadline_passed(deadline))
        g_cond_wait_until(&ledger->changed, &ledger->lock, fm_deadline_in(0.1));
    if (ledger->error) {
        g_propagate_error(error, g_steal_pointer(&ledger->error));
        return false;
    }
    return true;
}

bool fm_ledger_import(FmLedger *ledger, const GPtrArray *harnesses, const GPtrArray *inputs,
                      FmDeadline deadline, GError **error)
{
    if (!fm_import_inputs(&ledger->book, harnesses, inputs, deadline, error))
        return false;
    FM_LOCK(&ledger->lock);
    FM_EACH(const FmHarness, harness, harnesses)
        enqueue(ledger, harness, NULL, MAX(ledger->deadline, deadline));
    return true;
}

bool fm_ledger_triage(FmLedger *ledger, const FmHarness *harness, GBytes *input,
                      FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    FmIntake fate = FM_INTAKE_NOT_RUN;
    bool ok = fm_intake_batch(&ledger->book, harness, inputs, &fate, deadline, error);
    g_atomic_int_add(&ledger->book.unreadable, fate == FM_INTAKE_NOT_RUN);
    return ok;
}

bool fm_ledger_shrink(FmLedger *ledger, FmDeadline deadline, GError **error)
{
    guint count = G_MAXUINT;
    bool ok = fm_shrink_findings(&ledger->book, ledger->book.options.jobs, &count, deadline, error);
    FM_LOCK(&ledger->lock);
    while (ledger->is_shrinking && !fm_deadline_passed(deadline))
        g_cond_wait_until(&ledger->changed, &ledger->lock, fm_deadline_in(0.1));
    return ok;
}

FmBacklog fm_ledger_backlog(FmLedger *ledger)
{
    FM_LOCK(&ledger->lock);
    FmBacklog backlog = {g_atomic_int_get(&ledger->book.unreadable)};
    FM_EACH(const FmHarness, harness, ledger->submitted) {
        int pending = fm_store_count_pending(ledger->book.store, harness->name);
        backlog.untriaged += pending;
        backlog.slow += fm_slow_count(ledger->book.store, harness);
        backlog.seconds += pending ? TRIAGE_SECONDS + pending * INPUT_SECONDS : 0;
    }
    return backlog;
}

bool fm_ledger_compare(FmLedger *ledger, FmComparison *comparison, FmDeadline deadline,
                       GError **error)
{
    g_autoptr(GPtrArray) waiting = fm_harness_list_new();
    g_mutex_lock(&ledger->lock);
    fm_record_add_all(&fm_harness_type, waiting, ledger->submitted);
    g_mutex_unlock(&ledger->lock);
    return fm_compare_with_base(&ledger->book, waiting, comparison, deadline, error);
}

bool fm_ledger_close_unseen(FmLedger *ledger, GError **error)
{
    return fm_recheck_unseen(&ledger->book, error);
}
