#include "findings/ledger.h"

#include "base/limits.h"
#include "base/lock.h"
#include "base/log.h"
#include "findings/import.h"
#include "findings/intake.h"
#include "findings/recheck.h"
#include "findings/shrink.h"

enum {
    BATCH = 64,
    SLOW_KEPT = 16, /* slow inputs of a harness that wait for a later run */
};

struct FmLedger {
    FmBook book;
    GThread *thread;
    GMutex lock; /* for the rest */
    GCond changed;
    GPtrArray *queue;     /* FmHarness that may have pending inputs, taken in turn */
    GPtrArray *submitted; /* the names of all that were ever in it */
    FmDeadline deadline;
    bool busy;
    bool closing;
    GError *error;
};

/* Slow inputs wait under a name of their own, so that one run does not keep coming back to them. */
static char *slow_name(const FmHarness *harness)
{
    return g_strconcat(harness->name, "/slow", NULL);
}

static bool put_off(FmStore *store, const FmHarness *harness, GPtrArray *slow, GError **error)
{
    g_autofree char *name = slow_name(harness);
    g_autoptr(GPtrArray) kept = fm_store_pending(store, name, SLOW_KEPT, error);
    if (!kept)
        return false;
    g_ptr_array_set_size(slow, MIN(slow->len, SLOW_KEPT - kept->len));
    return fm_store_add_pending(store, name, slow, error);
}

static bool resume_slow(FmStore *store, const FmHarness *harness, GError **error)
{
    g_autofree char *name = slow_name(harness);
    g_autoptr(GPtrArray) slow = fm_store_pending(store, name, SLOW_KEPT, error);
    return slow && fm_store_add_pending(store, harness->name, slow, error) &&
           fm_store_remove_pending(store, name, slow, error);
}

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
        if (fates[i] == FM_INTAKE_SLOW)
            fm_log_warn("Some slow inputs could not be given the %d s that would show a hang. They "
                        "are kept for the next run; a longer --time helps.",
                        FM_LIMIT_INPUT_SECONDS);
    }
    *more = inputs->len == BATCH || done->len < inputs->len;
    return put_off(book->store, harness, slow, error) &&
           fm_store_remove_pending(book->store, harness->name, done, error);
}

static bool is_queued(const FmLedger *ledger, const char *name, guint *index)
{
    for (*index = 0; *index < ledger->queue->len; (*index)++) {
        if (strcmp(((const FmHarness *)ledger->queue->pdata[*index])->name, name) == 0)
            return true;
    }
    return false;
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
    bool last = ledger->queue->len == 0, more = false;
    GError *error = NULL;
    ledger->busy = true;
    g_mutex_unlock(&ledger->lock);
    if (triage_pending(&ledger->book, harness, deadline, &more, &error) && last && !more)
        fm_shrink_findings(&ledger->book, 1, deadline, &error);
    g_mutex_lock(&ledger->lock);
    ledger->busy = false;
    guint index;
    if (error)
        note_failure(ledger, harness, error);
    else if (more && !is_queued(ledger, harness->name, &index))
        g_ptr_array_add(ledger->queue, g_steal_pointer(&harness));
    g_cond_broadcast(&ledger->changed);
}

static void *work(void *data)
{
    FmLedger *ledger = data;
    FM_LOCK(&ledger->lock);
    while (!ledger->closing) {
        if (has_work(ledger))
            take_turn(ledger);
        else
            g_cond_wait(&ledger->changed, &ledger->lock);
    }
    return NULL;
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
                 .unreplayed = fm_strings_new()};
    ledger->book.options.jobs = MAX(options->jobs, 1);
    g_mutex_init(&ledger->book.lock);
    g_mutex_init(&ledger->lock);
    g_cond_init(&ledger->changed);
    ledger->queue = fm_harness_list_new();
    ledger->submitted = fm_strings_new();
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

void fm_ledger_submit(FmLedger *ledger, const FmHarness *harness, const GPtrArray *inputs,
                      FmDeadline deadline)
{
    FM_LOCK(&ledger->lock);
    FmStore *store = ledger->book.store;
    GError *error = NULL;
    if (inputs && inputs->len > 0)
        fm_store_add_pending(store, harness->name, inputs, &error);
    if (!error && fm_strings_add_once(ledger->submitted, harness->name))
        resume_slow(store, harness, &error);
    if (error)
        note_failure(ledger, harness, error);
    guint index;
    if (is_queued(ledger, harness->name, &index))
        fm_record_assign(&fm_harness_type, ledger->queue->pdata[index], harness);
    else
        g_ptr_array_add(ledger->queue, fm_harness_copy(harness));
    ledger->deadline = deadline;
    g_cond_broadcast(&ledger->changed);
}

bool fm_ledger_drain(FmLedger *ledger, FmDeadline deadline, GError **error)
{
    FM_LOCK(&ledger->lock);
    ledger->deadline = deadline;
    g_cond_broadcast(&ledger->changed);
    /* In short waits, since a request to stop wakes nobody. */
    while ((ledger->busy || has_work(ledger)) && !fm_deadline_passed(deadline))
        g_cond_wait_until(&ledger->changed, &ledger->lock, fm_deadline_in(0.1));
    if (ledger->error) {
        g_propagate_error(error, g_steal_pointer(&ledger->error));
        return false;
    }
    FM_EACH(const char, name, ledger->submitted) {
        g_autoptr(GPtrArray) waiting = fm_store_pending(ledger->book.store, name, 1, NULL);
        if (waiting && waiting->len > 0)
            fm_log_warn(
                "There was no time to triage all failing inputs. They are kept for the next "
                "run; a longer --time helps.");
    }
    return true;
}

bool fm_ledger_import(FmLedger *ledger, const GPtrArray *harnesses, const GPtrArray *inputs,
                      FmDeadline deadline, GError **error)
{
    return fm_import_inputs(&ledger->book, harnesses, inputs, deadline, error);
}
