#include "fuzz/sieve.h"

#include <string.h>

#include "base/text.h"

struct FmSieve {
    const FmTarget *target;
    FmScratch *stage;
    GHashTable *taken;
};

FmSieve *fm_sieve_new(const FmTarget *target, GError **error)
{
    FmScratch *stage = fm_stage_new(target, error);
    if (!stage)
        return NULL;
    FmSieve sieve = {target, stage, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&sieve, sizeof sieve);
}

void fm_sieve_free(FmSieve *sieve)
{
    if (!sieve)
        return;
    fm_scratch_free(sieve->stage);
    g_hash_table_unref(sieve->taken);
    g_free(sieve);
}

/* One file for all, since making thousands costs more than running them. */
static bool write_batch(const FmSieve *sieve, const GPtrArray *inputs, GError **error)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    FM_EACH(GBytes, input, inputs) {
        uint32_t size = g_bytes_get_size(input);
        g_byte_array_append(batch, (const guint8 *)&size, sizeof size);
        g_byte_array_append(batch, g_bytes_get_data(input, NULL), size);
    }
    return fm_file_write_beneath(sieve->stage, FM_SIFT_INPUTS, batch->data, batch->len, error) &&
           fm_file_write_beneath(sieve->stage, FM_SIFT_RESULTS, "", 0, error) &&
           fm_file_write_beneath(sieve->stage, FM_STATUS_FILE, "", 0, error);
}

GArray *fm_sieve_run(FmSieve *sieve, const GPtrArray *inputs, FmAllowance allowance,
                     GPtrArray *failures, FmDeadline deadline, GError **error)
{
    g_autoptr(GArray) results = g_array_new(false, true, sizeof(FmSifted));
    g_array_set_size(results, inputs->len);
    if (inputs->len == 0 || fm_deadline_passed(deadline))
        return g_steal_pointer(&results);
    if (!write_batch(sieve, inputs, error))
        return NULL;
    g_autoptr(FmCommand) command =
        fm_stage_command(sieve->stage, sieve->target, sieve->target->program, allowance);
    fm_command_add(command, FM_SIFT_ARGUMENT, NULL);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return NULL;
    fm_stage_take_failures(sieve->stage, sieve->taken, failures);

    gsize size = inputs->len * sizeof(FmSifted);
    g_autoptr(GBytes) written = fm_file_read_beneath(sieve->stage, FM_SIFT_RESULTS, size, NULL);
    if (written && g_bytes_get_size(written) == size)
        memcpy(results->data, g_bytes_get_data(written, NULL), size);
    if (outcome->end != FM_END_TIMED_OUT &&
        g_array_index(results, FmSifted, 0).verdict == FM_SIFT_NOT_RUN) {
        g_autofree char *words = fm_stage_last_words(outcome);
        fm_fail(error, FM_ERROR_FAILED, "the harness ended before its first input: %s", words);
        return NULL;
    }
    return g_steal_pointer(&results);
}

static int compare_sizes(const void *first, const void *second)
{
    gsize a = g_bytes_get_size(*(GBytes *const *)first);
    gsize b = g_bytes_get_size(*(GBytes *const *)second);
    return (a > b) - (a < b);
}

void fm_sieve_sort(GPtrArray *inputs)
{
    g_ptr_array_sort(inputs, compare_sizes);
}

void fm_sieve_add_starters(GPtrArray *inputs)
{
    static const char zeros[256];
    static const char text[] = "The 5 boxing wizards jump quickly, at 10:30.\n";
    g_ptr_array_add(inputs, g_bytes_new_static("0", 1));
    g_ptr_array_add(inputs, g_bytes_new_static(text, strlen(text)));
    g_ptr_array_add(inputs, g_bytes_new_static(zeros, sizeof zeros));
}
