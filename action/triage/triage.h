/* From failing inputs to crashes: replayed, symbolised, told apart and minimised. */
#pragma once

#include "record/finding.h"
#include "sandbox/replay.h"

typedef struct {
    FmReplayEnd end;
    FmCrash *crash; /* NULL where the input was clean or not run */
    /* FmCrash: `crash`, and then any other undefined behaviour and leaks of the same input. */
    GPtrArray *crashes;
    bool leak_check_failed;
    double seconds;
    char *comparisons; /* from fm_examiner_trace */
} FmExamined;

/* Remembers the symbols and sources of one target from call to call. Any thread may call. */
typedef struct FmExaminer FmExaminer;

/* Borrows `target`, which is an FM_VARIANT_REPLAY one. */
FmExaminer *fm_examiner_new(const FmTarget *target);
void fm_examiner_free(FmExaminer *examiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmExaminer, fm_examiner_free)

/*
 * Replays each of `inputs` (GBytes) alone and gives one FmExamined for each, in order. `timeout` is
 * for one input; 0 means FM_LIMIT_INPUT_SECONDS.
 */
GPtrArray *fm_examiner_run(FmExaminer *examiner, const GPtrArray *inputs, double timeout,
                           FmDeadline deadline, GError **error);

/* Likewise, but looks for no leaks, and tells what each input made the code compare. */
GPtrArray *fm_examiner_trace(FmExaminer *examiner, const GPtrArray *inputs, double timeout,
                             FmDeadline deadline);

/* For each of `offsets` (guint64) in the target, as a key: its innermost FmFrame of the project. */
GHashTable *fm_examiner_locate(FmExaminer *examiner, const GArray *offsets, FmDeadline deadline);

/*
 * The smallest input found by the deadline that still gives `crash`, with the same id and no less
 * harm. An input that passes a limit or exhausts the stack stays as it is: the smallest such input
 * would no longer do so on another machine.
 */
GBytes *fm_examiner_minimise(FmExaminer *examiner, const FmCrash *crash, GBytes *input,
                             FmDeadline deadline);

/* fm_examiner_run for a target that is asked only once. */
GPtrArray *fm_triage_examine(const FmTarget *target, const GPtrArray *inputs, double timeout,
                             FmDeadline deadline, GError **error);
