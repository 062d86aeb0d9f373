#include "sandbox/replay.h"

#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"

/* runtime/replay.c describes what is sent and answered. */
#define READY "\nfuzzmend-replay: ready\n"
#define BATCH_BYTES (16 * FM_MIB)
#define ANSWER_BYTES (20 * FM_MIB)

static void replay_free(void *data)
{
    FmReplay *replay = data;
    g_free(replay->log);
    g_free(replay->output);
    g_free(replay);
}

/* A project's own options come first, so that they hold wherever we do not depend on ours. */
static void append_options(FmSandbox *sandbox, const char *variable, const char *ours)
{
    const char *theirs = fm_sandbox_getenv(sandbox, variable);
    g_autofree char *options = g_strconcat(
        theirs ? theirs : "", ":symbolize=0:print_summary=1:color=never:abort_on_error=0",
        ":handle_abort=1:handle_sigill=1:handle_sigtrap=1:", ours, NULL);
    fm_sandbox_setenv(sandbox, variable, options);
}

void fm_replay_set_environment(FmSandbox *sandbox, const FmReplayOptions *options)
{
    g_autofree char *address = g_strdup_printf(
        "detect_leaks=%d:leak_check_at_exit=0:fast_unwind_on_malloc=%d:malloc_context_size=30:"
        "max_allocation_size_mb=%d:quarantine_size_mb=32:"
        "detect_stack_use_after_return=1:detect_odr_violation=0:print_legend=0",
        options->leaks, !options->full_stacks, FM_LIMIT_TARGET_MB);
    append_options(sandbox, "ASAN_OPTIONS", address);
    g_autofree char *memory = g_strdup_printf("max_allocation_size_mb=%d", FM_LIMIT_TARGET_MB);
    append_options(sandbox, "MSAN_OPTIONS", memory);
    append_options(sandbox, "LSAN_OPTIONS", "max_leaks=32");
    append_options(sandbox, "UBSAN_OPTIONS",
                   "print_stacktrace=1:report_error_type=1:halt_on_error=0");
}

static FmCommand *supervisor_command(const FmTarget *target, const FmReplayOptions *options)
{
    FmCommand *command = fm_command_new(target->sandbox, target->program, "--supervise", NULL);
    double seconds = options->timeout > 0 ? options->timeout : FM_LIMIT_INPUT_SECONDS;
    fm_command_addf(command, "%d", (int)MAX(seconds * 1000, 1));
    fm_command_addf(command, "%d", FM_LIMIT_TARGET_MB);
    fm_command_addf(command, "-%s%s%s%s%s", options->together ? "t" : "", options->leaks ? "l" : "",
                    options->keep_output ? "o" : "", options->roomy_stack ? "s" : "",
                    options->comparisons ? "c" : "");
    fm_replay_set_environment(command->sandbox, options);
    command->output_limit = 2 * ANSWER_BYTES;
    return command;
}

/* The inputs from `first` on that make one batch, framed. */
static GBytes *pack(const GPtrArray *inputs, guint first, guint *count)
{
    GByteArray *packed = g_byte_array_new();
    for (*count = 0; first + *count < inputs->len && packed->len < BATCH_BYTES; (*count)++) {
        gsize size;
        const guint8 *data = g_bytes_get_data(inputs->pdata[first + *count], &size);
        guint32 header = size;
        g_byte_array_append(packed, (const guint8 *)&header, sizeof header);
        if (size > 0)
            g_byte_array_append(packed, data, size);
    }
    return g_byte_array_free_to_bytes(packed);
}

/* A string of the same length, which a NUL that the target printed does not cut short. */
static char *as_text(const char *data, gsize size)
{
    char *text = g_malloc(size + 1);
    for (gsize i = 0; i < size; i++)
        text[i] = data[i] ? data[i] : ' ';
    text[size] = '\0';
    return text;
}

/* Reads one answer and moves `*at` past it. False where it is cut short or malformed. */
static bool read_answer(const char **at, const char *end, FmReplay *replay, bool keep_output)
{
    const char *line_end = memchr(*at, '\n', end - *at);
    if (!line_end)
        return false;
    g_autofree char *line = g_strndup(*at, line_end - *at);
    int how, signal_number, status, leaks;
    unsigned out, err, reports;
    long microseconds;
    if (sscanf(line, "%d %d %d %ld %d %u %u %u", &how, &signal_number, &status, &microseconds,
               &leaks, &out, &err, &reports) != 8)
        return false;
    const char *body = line_end + 1;
    gsize size = (gsize)out + err + reports;
    if (how < FM_REPLAY_CLEAN || how > FM_REPLAY_OUT_OF_MEMORY || size > (gsize)(end - body))
        return false;
    *replay = (FmReplay){.end = how,
                         .signal = signal_number,
                         .exit_status = status,
                         .seconds = (double)microseconds / 1e6,
                         .leak_check_failed = leaks};
    if (keep_output)
        replay->output = as_text(body, out);
    if (how != FM_REPLAY_CLEAN) {
        replay->log = as_text(body + out, (gsize)err + reports);
        replay->reports = replay->log + err;
        if (strstr(replay->reports, "Sanitizer: allocation-size-too-big") ||
            strstr(replay->reports, "Sanitizer: out-of-memory") ||
            strstr(replay->reports, "Sanitizer: calloc-overflow"))
            replay->end = FM_REPLAY_OUT_OF_MEMORY;
    }
    *at = body + size;
    return true;
}

static bool fail_to_start(const FmOutcome *outcome, GError **error)
{
    g_autofree char *words = fm_text_clip(g_strstrip(outcome->err->str), 2000);
    return fm_fail(error, FM_ERROR_FAILED,
                   "a fuzz target ended (%s %d) before it read any input. That is a fault of this "
                   "machine or of the project's start-up code, and no finding; `fuzzmend doctor` "
                   "checks the machine.\n%s",
                   outcome->end == FM_END_SIGNALLED ? "signal" : "status", outcome->status, words);
}

/* For the input that took the supervisor down with it. */
static void blame_for_end(FmReplay *replay, const FmOutcome *outcome)
{
    replay->end = outcome->end == FM_END_OUT_OF_MEMORY ? FM_REPLAY_OUT_OF_MEMORY : FM_REPLAY_FAULT;
    replay->signal = outcome->end == FM_END_SIGNALLED ? outcome->status : 0;
    replay->log = g_strdup("");
    replay->reports = replay->log;
}

/* Runs one batch from `*next` on, and moves that past the inputs that got an answer. */
static bool run_batch(FmCommand *command, const GPtrArray *inputs, GPtrArray *replays, guint *next,
                      bool keep_output, FmDeadline deadline, GError **error)
{
    guint count;
    g_clear_pointer(&command->input, g_bytes_unref);
    command->input = pack(inputs, *next, &count);
    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return false;
    const char *at = memmem(outcome->out->str, outcome->out->len, READY, strlen(READY));
    if (!at)
        return outcome->end == FM_END_TIMED_OUT || fail_to_start(outcome, error);
    at += strlen(READY);

    guint first = *next, last = *next + count;
    const char *end = outcome->out->str + outcome->out->len;
    while (*next < last && read_answer(&at, end, replays->pdata[*next], keep_output))
        (*next)++;
    if (*next == last || outcome->end == FM_END_TIMED_OUT ||
        (fm_outcome_ok(outcome) && *next > first))
        return true;
    if (outcome->end == FM_END_EXITED)
        return fm_fail(error, FM_ERROR_FAILED, "replaying inputs stopped with status %d: %.500s",
                       outcome->status, outcome->err->str);
    blame_for_end(replays->pdata[(*next)++], outcome);
    return true;
}

static void warn_of_leak_checks(const GPtrArray *replays)
{
    FM_EACH(const FmReplay, replay, replays) {
        if (replay->leak_check_failed) {
            fm_log_warn("LeakSanitizer does not work here, so leaks were not looked for. It needs "
                        "ptrace and /proc, and no debugger.");
            return;
        }
    }
}

GPtrArray *fm_replay_inputs(const FmTarget *target, const GPtrArray *inputs,
                            const FmReplayOptions *options, FmDeadline deadline, GError **error)
{
    FmReplayOptions chosen = *options;
    chosen.together = options->together && !target->isolated;
    chosen.leaks = options->leaks && !target->isolated;
    g_autoptr(FmCommand) command = supervisor_command(target, &chosen);
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func(replay_free);
    while (replays->len < inputs->len)
        g_ptr_array_add(replays, g_new0(FmReplay, 1));
    for (guint next = 0; next < inputs->len && !fm_deadline_passed(deadline);) {
        if (!run_batch(command, inputs, replays, &next,
                       options->keep_output || options->comparisons, deadline, error))
            return NULL;
    }
    warn_of_leak_checks(replays);
    return g_steal_pointer(&replays);
}

static GBytes *read_input(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return fm_file_read_beneath(folder, name, FM_LIMIT_INPUT, NULL);
}

GPtrArray *fm_replay_files(const FmTarget *target, const GPtrArray *paths,
                           const FmReplayOptions *options, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func(replay_free);
    while (replays->len < paths->len) {
        /* A batch at a time, so that a large corpus is never in memory as a whole. */
        g_autoptr(GPtrArray) inputs = fm_inputs_new();
        g_autoptr(GPtrArray) places = g_ptr_array_new();
        for (gsize bytes = 0; replays->len < paths->len && bytes < BATCH_BYTES;) {
            GBytes *input =
                fm_deadline_passed(deadline) ? NULL : read_input(paths->pdata[replays->len]);
            FmReplay *place = g_new0(FmReplay, 1);
            g_ptr_array_add(replays, place);
            if (input) {
                bytes += g_bytes_get_size(input);
                g_ptr_array_add(inputs, input);
                g_ptr_array_add(places, place);
            }
        }
        g_autoptr(GPtrArray) batch = fm_replay_inputs(target, inputs, options, deadline, error);
        if (!batch)
            return NULL;
        for (guint i = 0; i < batch->len; i++) {
            FmReplay *from = batch->pdata[i], *to = places->pdata[i];
            *to = *from;
            *from = (FmReplay){0};
        }
    }
    return g_steal_pointer(&replays);
}
