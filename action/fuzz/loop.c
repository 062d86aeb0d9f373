#include "fuzz/loop.h"

#include <stdlib.h>

#include "base/text.h"
#include "fuzz/merger.h"

enum {
    /* Addresses, the time and the process's id may each steer a program a little. */
    EDGES_PER_DIFFERENCE = 20,
    INPUTS_PER_DIFFERENCE = 10
};

static GArray *run(const FmTarget *target, bool loops, const GPtrArray *inputs, FmDeadline deadline)
{
    FmTarget chosen = *target;
    chosen.loops = loops;
    g_autoptr(FmMerger) merger = fm_merger_new(&chosen, NULL);
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    return merger ? fm_merger_run(merger, inputs, fm_allowance_usual(), failures, deadline, NULL)
                  : NULL;
}

bool fm_loop_is_faithful(const FmTarget *target, const GPtrArray *inputs, FmDeadline deadline)
{
    g_autoptr(GArray) apart = run(target, false, inputs, fm_deadline_share(deadline, 0.4));
    g_autoptr(GPtrArray) twice = fm_inputs_new();
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(int));
    for (guint i = 0; apart && i < 2 * apart->len; i++) {
        const FmMerged *result = &g_array_index(apart, FmMerged, i % apart->len);
        if (result->verdict > FM_MERGE_FAILED) {
            g_ptr_array_add(twice, g_bytes_ref(inputs->pdata[i % apart->len]));
            g_array_append_val(edges, result->edges);
        }
    }
    g_autoptr(GArray) together = run(target, true, twice, deadline);
    guint ran = 0, differences = 0;
    for (guint i = 0; together && i < together->len; i++) {
        const FmMerged *result = &g_array_index(together, FmMerged, i);
        int expected = g_array_index(edges, int, i);
        /* The last to start may have been cut short by the deadline. */
        if (result->verdict == FM_MERGE_FAILED && !fm_deadline_passed(deadline))
            return false;
        if (result->verdict > FM_MERGE_FAILED) {
            ran++;
            differences += abs((int)result->edges - expected) > expected / EDGES_PER_DIFFERENCE;
        }
    }
    return ran > 1 && differences <= ran / INPUTS_PER_DIFFERENCE;
}

guint fm_loop_drop_unrepeated(const FmTarget *target, GPtrArray *failures, FmDeadline deadline)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_autoptr(GPtrArray) doubted = g_ptr_array_new();
    FM_EACH(FmFailure, failure, failures) {
        if (g_str_has_prefix(failure->name, FM_FAILURE_CRASH)) {
            g_ptr_array_add(doubted, failure);
            g_ptr_array_add(inputs, g_bytes_ref(failure->input));
        }
    }
    g_autoptr(GArray) results = inputs->len ? run(target, false, inputs, deadline) : NULL;
    guint dropped = 0;
    for (guint i = 0; results && i < results->len; i++) {
        const FmMerged *result = &g_array_index(results, FmMerged, i);
        if (result->verdict > FM_MERGE_FAILED && !result->bad_index)
            dropped += g_ptr_array_remove(failures, doubted->pdata[i]);
    }
    return dropped;
}
