#include "fuzz/stage.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "sandbox/sequence.h"

enum {
    USUAL_TIMEOUT_MS = 1000,
    THRIFTY_ALLOCATION_MB = 32, /* libFuzzer itself asks for 21 */
    LAST_WORDS_LIMIT = 300
};

FmAllowance fm_allowance_usual(void)
{
    return (FmAllowance){USUAL_TIMEOUT_MS, FM_LIMIT_TARGET_MB};
}

static void free_failure(void *data)
{
    FmFailure *failure = data;
    g_free(failure->name);
    g_bytes_unref(failure->input);
    g_clear_pointer(&failure->history, g_bytes_unref);
    g_free(failure);
}

GPtrArray *fm_failure_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_failure);
}

FmScratch *fm_stage_new(const FmTarget *target, GError **error)
{
    g_autoptr(FmScratch) stage = fm_folder_make_unique(target->scratch, "stage", error);
    if (!stage)
        return NULL;
    g_autofree char *failures = g_build_filename(stage, FM_FAILURES_FOLDER, NULL);
    g_autofree char *histories = g_build_filename(stage, FM_HISTORIES_FOLDER, NULL);
    return fm_folder_make(failures, error) && fm_folder_make(histories, error)
               ? g_steal_pointer(&stage)
               : NULL;
}

static void set_number(FmSandbox *sandbox, const char *name, int number)
{
    g_autofree char *text = g_strdup_printf("%d", number);
    fm_sandbox_setenv(sandbox, name, text);
}

FmCommand *fm_stage_command(const char *stage, const FmTarget *target, const char *program,
                            FmAllowance allowance)
{
    FmCommand *command = fm_command_new(target->sandbox, program, NULL);
    command->merge_output = true;
    command->output_limit = 16 * FM_KIB;
    command->file_mb = 256;

    FmSandbox *sandbox = command->sandbox;
    fm_sandbox_show(sandbox, stage, FM_MOUNT_WRITE);
    fm_sandbox_setenv(sandbox, FM_FOLDER_VARIABLE, stage);
    set_number(sandbox, FM_TIMEOUT_VARIABLE, allowance.timeout_ms);
    set_number(sandbox, FM_LEAST_TIMEOUT_VARIABLE,
               allowance.usual_ms ? MIN(4 * allowance.usual_ms, allowance.timeout_ms / 2)
                                  : allowance.timeout_ms / 4);
    set_number(sandbox, FM_MEMORY_VARIABLE, MIN(FM_LIMIT_TARGET_MB, 8 * allowance.allocation_mb));
    set_number(sandbox, FM_THRIFTY_VARIABLE, allowance.is_thrifty);
    set_number(sandbox, FM_ISOLATED_VARIABLE, target->isolated);
    set_number(sandbox, FM_LOOPS_VARIABLE, target->loops);

    /* All three, or afl-fuzz fills in the others with options that slow every allocation. */
    g_autofree char *address =
        g_strdup_printf("%s:abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0:"
                        "quarantine_size_mb=10:"
                        "detect_odr_violation=0:max_allocation_size_mb=%d",
                        fm_sandbox_getenv(sandbox, "ASAN_OPTIONS") ?: "",
                        allowance.is_thrifty ? THRIFTY_ALLOCATION_MB : allowance.allocation_mb);
    fm_sandbox_setenv(sandbox, "ASAN_OPTIONS", address);
    fm_sandbox_setenv(sandbox, "UBSAN_OPTIONS", "symbolize=0:halt_on_error=0");
    fm_sandbox_setenv(sandbox, "LSAN_OPTIONS", "symbolize=0");
    return command;
}

FmEngineStatus fm_stage_status(const char *stage)
{
    FmEngineStatus status = {0};
    g_autoptr(GBytes) content = fm_file_read_beneath(stage, FM_STATUS_FILE, sizeof status, NULL);
    if (content && g_bytes_get_size(content) == sizeof status)
        memcpy(&status, g_bytes_get_data(content, NULL), sizeof status);
    return status;
}

void fm_stage_take_failures(const char *stage, GHashTable *taken, GPtrArray *failures)
{
    g_autofree char *folder = g_build_filename(stage, FM_FAILURES_FOLDER, NULL);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, false);
    gsize room = 64 * FM_MIB;
    FM_EACH(const char, name, names) {
        if (g_hash_table_contains(taken, name))
            continue;
        g_autofree char *path = g_build_filename(FM_FAILURES_FOLDER, name, NULL);
        GBytes *input = fm_file_read_beneath(stage, path, MIN(room, FM_LIMIT_INPUT), NULL);
        if (!input)
            continue;
        room -= g_bytes_get_size(input);
        g_hash_table_add(taken, g_strdup(name));
        g_autofree char *history = g_build_filename(FM_HISTORIES_FOLDER, name, NULL);
        FmFailure failure = {g_strdup(name), input,
                             fm_file_read_beneath(stage, history, MIN(room, FM_LIMIT_INPUT), NULL)};
        room -= failure.history ? g_bytes_get_size(failure.history) : 0;
        g_ptr_array_add(failures, g_memdup2(&failure, sizeof failure));
    }
}

GPtrArray *fm_stage_take_inputs(const char *stage, const char *name, gsize limit)
{
    g_autoptr(GBytes) file = fm_file_read_beneath(stage, name, limit, NULL);
    if (!file || g_bytes_get_size(file) == 0)
        return fm_inputs_new();
    fm_file_write_beneath(stage, name, "", 0, NULL);
    return fm_sequence_read(file, 0);
}

char *fm_stage_last_words(const FmOutcome *outcome)
{
    /* Only the engine's own words: a sanitizer's would tell of a crash, which may be withheld. */
    const char *words = g_strrstr(outcome->out->str, "PROGRAM ABORT : ");
    if (!words) {
        return g_strdup_printf(outcome->end == FM_END_EXITED ? "it exited with status %d"
                                                             : "it was ended by signal %d",
                               outcome->status);
    }
    g_autofree char *line = g_strndup(words, strcspn(words, "\n"));
    g_autoptr(GRegex) escapes =
        g_regex_new("PROGRAM ABORT : |\x1b\\[[0-9;?]*[a-zA-Z]", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(escapes, line, -1, 0, "", 0, NULL);
    return fm_text_clip(plain, LAST_WORDS_LIMIT);
}
