#include "findings/import.h"

#include "base/log.h"
#include "base/parallel.h"
#include "findings/queue.h"

/* The first slices are small, so that a hang is known before many inputs have waited for it. */
enum {
    FIRST_SLICE = 16,
    LARGEST_SLICE = 256,
};

typedef struct {
    GPtrArray *inputs;
    FmQueued *fates;
    GError *error;
} Slice;

typedef struct {
    FmFindings *tracked;
    const GPtrArray *inputs;
    FmDeadline deadline;
    const FmHarness *harness; /* under way */
    bool *filed;              /* for each input, under any harness */
    bool *waiting;            /* likewise */
} Import;

static void slice_free(void *data)
{
    Slice *slice = data;
    g_ptr_array_unref(slice->inputs);
    g_free(slice->fates);
    g_clear_error(&slice->error);
    g_free(slice);
}

static void run_slice(void *item, void *data)
{
    Slice *slice = item;
    const Import *import = data;
    if (!fm_deadline_passed(import->deadline))
        fm_queue_batch(import->tracked, import->harness, slice->inputs, slice->fates,
                       import->deadline, &slice->error);
}

/* Triages the inputs from `start` to `end`, in a slice for each core. */
static bool run_round(Import *import, guint start, guint end, guint length, GError **error)
{
    g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func(slice_free);
    for (guint at = start; at < end; at += length) {
        Slice slice = {g_ptr_array_new(), g_new0(FmQueued, length)};
        for (guint i = at; i < MIN(at + length, end); i++)
            g_ptr_array_add(slice.inputs, import->inputs->pdata[i]);
        g_ptr_array_add(slices, g_memdup2(&slice, sizeof slice));
    }
    fm_parallel_each(slices, import->tracked->options.jobs, run_slice, import);

    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    guint at = start;
    FM_EACH(Slice, slice, slices) {
        if (slice->error && !g_error_matches(slice->error, FM_ERROR, FM_ERROR_TIMEOUT)) {
            g_propagate_error(error, g_steal_pointer(&slice->error));
            return false;
        }
        for (guint i = 0; i < slice->inputs->len; i++, at++) {
            import->filed[at] |= slice->fates[i] == FM_QUEUE_FILED;
            if (slice->fates[i] == FM_QUEUE_NOT_RUN || slice->fates[i] == FM_QUEUE_SLOW) {
                import->waiting[at] = true;
                g_ptr_array_add(waiting, slice->inputs->pdata[i]);
            }
        }
    }
    return fm_store_add_pending(import->tracked->store, import->harness->name, waiting, error);
}

/* Those that build. It is an error where there were some, and none does. */
static GPtrArray *usable_harnesses(FmFindings *tracked, const GPtrArray *harnesses,
                                   FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    FM_EACH(FmHarness, harness, harnesses) {
        g_autoptr(GError) failure = NULL;
        if (fm_examiners_get(tracked->examiners, harness, deadline, &failure) ||
            g_error_matches(failure, FM_ERROR, FM_ERROR_TIMEOUT)) {
            g_ptr_array_add(usable, harness);
        } else if (usable->len == 0 && harness == harnesses->pdata[harnesses->len - 1]) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        } else {
            fm_log_warn("No input was replayed under %s: %s", harness->name, failure->message);
        }
    }
    return g_steal_pointer(&usable);
}

static void tell_result(const Import *import)
{
    guint filed = 0, waiting = 0;
    for (guint i = 0; i < import->inputs->len; i++) {
        filed += import->filed[i];
        waiting += !import->filed[i] && import->waiting[i];
    }
    fm_log_info("Replayed %u inputs: %u fail, %u do not", import->inputs->len - waiting, filed,
                import->inputs->len - waiting - filed);
}

bool fm_import_inputs(FmFindings *tracked, const GPtrArray *harnesses, const GPtrArray *inputs,
                      FmDeadline deadline, GError **error)
{
    if (inputs->len == 0)
        return true;
    g_autoptr(GPtrArray) usable = usable_harnesses(tracked, harnesses, deadline, error);
    if (!usable)
        return false;
    g_autofree bool *filed = g_new0(bool, inputs->len), *waiting = g_new0(bool, inputs->len);
    Import import = {tracked, inputs, deadline, NULL, filed, waiting};
    guint length = FIRST_SLICE;
    for (guint start = 0, end; start < inputs->len; start = end) {
        end = MIN(start + length * tracked->options.jobs, inputs->len);
        FM_EACH(const FmHarness, harness, usable) {
            import.harness = harness;
            if (!run_round(&import, start, end, length, error))
                return false;
        }
        length = MIN(2 * length, LARGEST_SLICE);
        if (end < inputs->len)
            fm_log_progress("Triage: %u of %u inputs", end, inputs->len);
    }
    tell_result(&import);
    return true;
}
