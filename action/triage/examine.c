#include "triage/triage.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "triage/debugger.h"
#include "triage/fingerprint.h"
#include "triage/site.h"
#include "triage/transcript.h"

enum {
    FRAMES_KEPT = 48,
    SYMBOLISE_GRACE_SECONDS = 1, /* so that the deadline does not waste a batch of replays */
};

struct FmExaminer {
    const FmTarget *target;
    FmDebugger *debugger;
    GMutex lock; /* for the rest */
    FmSymbols *symbols;
    FmCode *code;
};

FmExaminer *fm_examiner_new(const FmTarget *target)
{
    FmExaminer *examiner = g_new0(FmExaminer, 1);
    examiner->target = target;
    examiner->debugger = fm_debugger_new(target);
    examiner->symbols = fm_symbols_new(target);
    examiner->code = fm_code_new(target->root);
    g_mutex_init(&examiner->lock);
    return examiner;
}

void fm_examiner_free(FmExaminer *examiner)
{
    if (!examiner)
        return;
    fm_debugger_free(examiner->debugger);
    fm_symbols_free(examiner->symbols);
    fm_code_free(examiner->code);
    g_mutex_clear(&examiner->lock);
    g_free(examiner);
}

static void examined_free(void *data)
{
    FmExamined *examined = data;
    g_ptr_array_unref(examined->crashes);
    g_free(examined->comparisons);
    g_free(examined);
}

/* Whether the sanitizer left no stack, or lost a frame at a call through a bad pointer. */
static bool needs_debugger(const FmFault *fault, const FmReplay *replay)
{
    return replay->end == FM_REPLAY_FAULT && !fault->crash->recovered &&
           (fault->stack->len == 0 || *(const char *)fault->stack->pdata[0] == '\0');
}

/* The faults of one replay. NULL where it does not count. */
static GPtrArray *find_faults(FmDebugger *debugger, const FmReplay *replay, GBytes *input,
                              FmDeadline deadline)
{
    if (replay->end == FM_REPLAY_NOT_RUN)
        return NULL;
    g_autoptr(GPtrArray) faults = fm_faults_parse(replay);
    if (faults->len == 0 && replay->end != FM_REPLAY_CLEAN) {
        fm_log_warn("A sanitizer itself failed on some inputs, which are no findings. The machine "
                    "may be short of memory; `fuzzmend doctor` checks it.");
        return NULL;
    }
    FmFault *first = faults->len ? faults->pdata[0] : NULL;
    if (first && needs_debugger(first, replay)) {
        /* Addresses are not randomised, so the stack pointer in a heading tells call paths apart.
         */
        const char *heading = first->lines->len ? strstr(first->lines->pdata[0], "ERROR") : NULL;
        g_autoptr(GPtrArray) stack =
            fm_debugger_stack(debugger, input, heading ? heading : first->crash->message, deadline);
        if (fm_deadline_passed(deadline))
            return NULL;
        if (stack->len > 0) {
            g_ptr_array_set_size(first->stack, 0);
            g_ptr_array_set_size(first->lines, 0);
            fm_strings_add_all(first->stack, stack);
        }
    }
    return g_steal_pointer(&faults);
}

static void want_symbols(FmSymbols *symbols, const GPtrArray *faults)
{
    FM_EACH(const FmFault, fault, faults) {
        g_autoptr(GPtrArray) addresses = fm_strings_new();
        fm_symbols_want(symbols, fault->stack);
        FM_EACH(const GPtrArray, sample, fault->samples)
            fm_symbols_want(symbols, sample);
        FM_EACH(const char, line, fault->lines) {
            char *address = fm_fault_line_address(line);
            if (address)
                g_ptr_array_add(addresses, address);
        }
        fm_symbols_want(symbols, addresses);
    }
}

static void add_sampled_stack(const FmSymbols *symbols, const FmFault *fault)
{
    g_autoptr(GPtrArray) samples =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FM_EACH(const GPtrArray, addresses, fault->samples) {
        GPtrArray *sample = fm_frame_list_new();
        fm_symbols_add_stack(symbols, addresses, sample);
        g_ptr_array_add(samples, sample);
    }
    fm_site_common_stack(samples, fault->crash->stack);
    fault->crash->sampled = true;
}

/* Completes the crash of a fault whose symbols are loaded, and takes it. */
static FmCrash *finish_crash(FmExaminer *examiner, FmFault *fault, GBytes *input)
{
    FmCrash *crash = fault->crash;
    if (fault->samples->len > 0)
        add_sampled_stack(examiner->symbols, fault);
    fm_symbols_add_stack(examiner->symbols, fault->stack, crash->stack);
    fm_symbols_add_stack(examiner->symbols, fault->allocation, crash->allocation);
    fm_symbols_add_stack(examiner->symbols, fault->release, crash->release);
    fm_fingerprint(crash, examiner->code, input);
    crash->report = fm_transcript(fault, examiner->symbols, examiner->target);
    fm_transcript_hide_paths(&crash->message, examiner->target);
    if (crash->stack->len > (guint)crash->site + FRAMES_KEPT)
        g_ptr_array_set_size(crash->stack, crash->site + FRAMES_KEPT);
    return g_steal_pointer(&fault->crash);
}

/* Without the target's own frames, a crash would get a made-up place and id. */
static bool has_symbols(const FmSymbols *symbols, const GPtrArray *faults)
{
    FM_EACH(const FmFault, fault, faults) {
        bool known = fm_symbols_know(symbols, fault->stack);
        FM_EACH(const GPtrArray, sample, fault->samples)
            known = known && fm_symbols_know(symbols, sample);
        if (!known) {
            fm_log_warn("Some inputs crash with a stack that could not be read, and wait for the "
                        "next run. `fuzzmend doctor` checks the tools.");
            return false;
        }
    }
    return true;
}

static void unref_faults(void *faults)
{
    if (faults)
        g_ptr_array_unref(faults);
}

/* Fills in `results` from `faults`, which has a list or NULL for each of `inputs`. */
static bool describe(FmExaminer *examiner, const GPtrArray *inputs, const GPtrArray *faults,
                     GPtrArray *results, FmDeadline deadline, GError **error)
{
    FM_LOCK(&examiner->lock);
    for (guint i = 0; i < faults->len; i++) {
        if (faults->pdata[i])
            want_symbols(examiner->symbols, faults->pdata[i]);
    }
    g_autoptr(GError) failure = NULL;
    FmDeadline grace = fm_deadline_in(SYMBOLISE_GRACE_SECONDS);
    bool loaded = fm_symbols_load(examiner->symbols, MAX(deadline, grace), &failure);
    if (!loaded && !g_error_matches(failure, FM_ERROR, FM_ERROR_TIMEOUT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    for (guint i = 0; i < faults->len; i++) {
        const GPtrArray *own = faults->pdata[i];
        FmExamined *examined = results->pdata[i];
        if (!own || (own->len > 0 && !(loaded && has_symbols(examiner->symbols, own)))) {
            examined->end = FM_REPLAY_NOT_RUN;
            continue;
        }
        FM_EACH(FmFault, fault, own)
            g_ptr_array_add(examined->crashes, finish_crash(examiner, fault, inputs->pdata[i]));
        examined->crash = own->len ? examined->crashes->pdata[0] : NULL;
    }
    return true;
}

static bool may_be_bounded(FmExaminer *examiner, const FmCrash *crash)
{
    FM_LOCK(&examiner->lock);
    return crash && g_str_equal(crash->type, "stack-overflow") &&
           fm_site_counts_depth(crash->stack, examiner->code);
}

/* A limit on depth that suits ordinary frames can be too high for the sanitizer's. */
static bool judge_recursion(FmExaminer *examiner, GBytes *input, FmExamined *examined,
                            FmDeadline deadline, GError **error)
{
    if (!may_be_bounded(examiner, examined->crash))
        return true;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) replays = fm_replay_inputs(
        examiner->target, inputs, &(FmReplayOptions){.roomy_stack = true}, deadline, error);
    if (!replays)
        return false;
    const FmReplay *replay = replays->pdata[0];
    if (replay->end == FM_REPLAY_NOT_RUN) {
        examined->end = FM_REPLAY_NOT_RUN;
        examined->crash = NULL;
        g_ptr_array_set_size(examined->crashes, 0);
    } else if (replay->end == FM_REPLAY_CLEAN) {
        fm_text_set(&examined->crash->type, "deep-recursion");
    }
    return true;
}

static GPtrArray *examine(FmExaminer *examiner, const GPtrArray *inputs,
                          const FmReplayOptions *options, FmDeadline deadline, GError **error)
{
    g_autoptr(GPtrArray) replays =
        fm_replay_inputs(examiner->target, inputs, options, deadline, error);
    if (!replays)
        return NULL;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(examined_free);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(unref_faults);
    for (guint i = 0; i < replays->len; i++) {
        const FmReplay *replay = replays->pdata[i];
        FmExamined examined = {replay->end,         NULL,
                               fm_crash_list_new(), replay->leak_check_failed,
                               replay->seconds,     g_strdup(replay->output)};
        g_ptr_array_add(results, g_memdup2(&examined, sizeof examined));
        g_ptr_array_add(faults,
                        find_faults(examiner->debugger, replay, inputs->pdata[i], deadline));
    }
    bool ok = describe(examiner, inputs, faults, results, deadline, error);
    for (guint i = 0; ok && i < results->len; i++)
        ok = judge_recursion(examiner, inputs->pdata[i], results->pdata[i], deadline, error);
    return ok ? g_steal_pointer(&results) : NULL;
}

/* The quick unwinder skips frames after a system library, such as the caller of fopen(). */
static bool lost_a_leaks_owner(const FmExamined *examined)
{
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if (strcmp(crash->type, "memory-leak") == 0 && fm_stack_next_own(crash->stack, 0) != 1)
            return true;
    }
    return false;
}

GPtrArray *fm_examiner_run(FmExaminer *examiner, const GPtrArray *inputs, double timeout,
                           FmDeadline deadline, GError **error)
{
    FmReplayOptions options = {.leaks = true, .timeout = timeout};
    g_autoptr(GPtrArray) results = examine(examiner, inputs, &options, deadline, error);
    if (!results)
        return NULL;
    g_autoptr(GPtrArray) again = g_ptr_array_new();
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++) {
        if (lost_a_leaks_owner(results->pdata[i])) {
            g_ptr_array_add(again, inputs->pdata[i]);
            g_ptr_array_add(places, results->pdata[i]);
        }
    }
    if (again->len == 0)
        return g_steal_pointer(&results);

    options = (FmReplayOptions){.leaks = true, .full_stacks = true};
    g_autoptr(GPtrArray) better = examine(examiner, again, &options, deadline, error);
    for (guint i = 0; better && i < better->len; i++) {
        FmExamined *place = places->pdata[i], *second = better->pdata[i], first = *place;
        if (second->end == FM_REPLAY_FAULT || second->end == FM_REPLAY_NOT_RUN) {
            *place = *second;
            *second = first;
        }
    }
    return better ? g_steal_pointer(&results) : NULL;
}

GPtrArray *fm_examiner_trace(FmExaminer *examiner, const GPtrArray *inputs, double timeout,
                             FmDeadline deadline)
{
    return examine(examiner, inputs, &(FmReplayOptions){.comparisons = true, .timeout = timeout},
                   deadline, NULL);
}

GHashTable *fm_examiner_locate(FmExaminer *examiner, const GArray *offsets, FmDeadline deadline)
{
    FM_LOCK(&examiner->lock);
    g_autoptr(GPtrArray) addresses = fm_strings_new();
    /* They are where a call returns to, which may be the next line. */
    for (guint i = 0; i < offsets->len; i++)
        g_ptr_array_add(addresses,
                        g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", examiner->target->program,
                                        g_array_index(offsets, guint64, i) - 1));
    fm_symbols_want(examiner->symbols, addresses);
    bool is_loaded = fm_symbols_load(examiner->symbols, deadline, NULL);
    GHashTable *frames =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)fm_frame_free);
    for (guint i = 0; is_loaded && i < offsets->len; i++) {
        const FmFrame *frame = fm_stack_first(
            fm_symbols_frames(examiner->symbols, addresses->pdata[i]), FM_OWNER_PROJECT);
        if (frame && frame->path && frame->line > 0)
            g_hash_table_insert(frames,
                                g_memdup2(&g_array_index(offsets, guint64, i), sizeof(guint64)),
                                fm_frame_copy(frame));
    }
    return frames;
}

GPtrArray *fm_triage_examine(const FmTarget *target, const GPtrArray *inputs, double timeout,
                             FmDeadline deadline, GError **error)
{
    g_autoptr(FmExaminer) examiner = fm_examiner_new(target);
    return fm_examiner_run(examiner, inputs, timeout, deadline, error);
}
