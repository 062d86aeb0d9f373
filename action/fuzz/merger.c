#include "fuzz/merger.h"

#include <string.h>

#include "base/text.h"

#define MOST_EDGES 100000 /* to place */

struct FmMerger {
    const FmTarget *target;
    FmScratch *stage;
    GHashTable *taken;
};

FmMerger *fm_merger_new(const FmTarget *target, GError **error)
{
    FmScratch *stage = fm_stage_new(target, error);
    if (!stage)
        return NULL;
    FmMerger merger = {target, stage, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&merger, sizeof merger);
}

void fm_merger_free(FmMerger *merger)
{
    if (!merger)
        return;
    fm_scratch_free(merger->stage);
    g_hash_table_unref(merger->taken);
    g_free(merger);
}

/* One file for all, since making thousands costs more than running them. */
static bool write_batch(const FmMerger *merger, const GPtrArray *inputs, GError **error)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    FM_EACH(GBytes, input, inputs) {
        uint32_t size = g_bytes_get_size(input);
        g_byte_array_append(batch, (const guint8 *)&size, sizeof size);
        g_byte_array_append(batch, g_bytes_get_data(input, NULL), size);
    }
    return fm_file_write_beneath(merger->stage, FM_MERGE_INPUTS, batch->data, batch->len, error) &&
           fm_file_write_beneath(merger->stage, FM_MERGE_RESULTS, "", 0, error) &&
           fm_file_write_beneath(merger->stage, FM_STATUS_FILE, "", 0, error);
}

GArray *fm_merger_run(FmMerger *merger, const GPtrArray *inputs, FmAllowance allowance,
                      GPtrArray *failures, FmDeadline deadline, GError **error)
{
    g_autoptr(GArray) results = g_array_new(false, true, sizeof(FmMerged));
    g_array_set_size(results, inputs->len);
    if (inputs->len == 0 || fm_deadline_passed(deadline))
        return g_steal_pointer(&results);
    if (!write_batch(merger, inputs, error))
        return NULL;
    g_autoptr(FmCommand) command =
        fm_stage_command(merger->stage, merger->target, merger->target->program, allowance);
    fm_command_add(command, FM_MERGE_ARGUMENT, NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return NULL;
    fm_stage_take_failures(merger->stage, merger->taken, failures);

    gsize size = inputs->len * sizeof(FmMerged);
    g_autoptr(GBytes) written = fm_file_read_beneath(merger->stage, FM_MERGE_RESULTS, size, NULL);
    if (written && g_bytes_get_size(written) == size)
        memcpy(results->data, g_bytes_get_data(written, NULL), size);
    if (outcome->end != FM_END_TIMED_OUT &&
        g_array_index(results, FmMerged, 0).verdict == FM_MERGE_NOT_RUN) {
        g_autofree char *words = fm_stage_last_words(outcome);
        fm_fail(error, FM_ERROR_FAILED, "the harness ended before its first input: %s", words);
        return NULL;
    }
    return g_steal_pointer(&results);
}

GPtrArray *fm_merger_take_outputs(FmMerger *merger)
{
    return fm_stage_take_inputs(merger->stage, FM_MERGE_OUTPUTS, FM_MERGE_OUTPUTS_LIMIT);
}

GBytes *fm_merger_places(FmMerger *merger, FmDeadline deadline)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_ptr_array_add(inputs, g_bytes_new_static("", 0));
    g_autoptr(GArray) results =
        fm_file_write_beneath(merger->stage, FM_MERGE_WEIGHTS, "", 0, NULL)
            ? fm_merger_run(merger, inputs, fm_allowance_usual(), failures, deadline, NULL)
            : NULL;
    return results ? fm_file_read_beneath(merger->stage, FM_MERGE_PLACES,
                                          MOST_EDGES * sizeof(guint64), NULL)
                   : NULL;
}

bool fm_merger_weigh(FmMerger *merger, const GByteArray *weights)
{
    return fm_file_write_beneath(merger->stage, FM_MERGE_WEIGHTS, weights->data, weights->len,
                                 NULL);
}

static int compare_sizes(const void *first, const void *second)
{
    gsize a = g_bytes_get_size(*(GBytes *const *)first);
    gsize b = g_bytes_get_size(*(GBytes *const *)second);
    return (a > b) - (a < b);
}

void fm_merger_sort(GPtrArray *inputs)
{
    g_ptr_array_sort(inputs, compare_sizes);
}

void fm_merger_add_starters(GPtrArray *inputs)
{
    static const char zeros[256];
    static const char text[] = "The 5 boxing wizards jump quickly, at 10:30.\n";
    g_ptr_array_add(inputs, g_bytes_new_static("0", 1));
    g_ptr_array_add(inputs, g_bytes_new_static(text, strlen(text)));
    g_ptr_array_add(inputs, g_bytes_new_static(zeros, sizeof zeros));
}
