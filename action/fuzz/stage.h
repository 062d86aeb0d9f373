/* The scratch folder that a target shares with us while it is fuzzed or merges inputs. */
#pragma once

#include "base/file.h"
#include "runtime/protocol.h"
#include "sandbox/target.h"

/* What one input may cost. Less than in triage, which has the last word on what goes over. */
typedef struct {
    int timeout_ms;
    int allocation_mb;
    bool
        is_thrifty; /* an input that allocates many megabytes at once is ended, and is no failure */
    int usual_ms;   /* that the slowest clean input takes, or 0 where that is not known */
} FmAllowance;

/* For a target that has not run out of time or memory yet. */
FmAllowance fm_allowance_usual(void);

/* An input that failed, under a name that is the same for the same kind of failure and stack. */
typedef struct {
    char *name;
    GBytes *input;
    GBytes *history; /* the sequence that it was the last of, or NULL */
} FmFailure;
GPtrArray *fm_failure_list_new(void);

/* Makes a stage in the target's scratch folder. */
FmScratch *fm_stage_new(const FmTarget *target, GError **error);

/* A command, in the target's sandbox, for a `program` that is or starts the target. */
FmCommand *fm_stage_command(const char *stage, const FmTarget *target, const char *program,
                            FmAllowance allowance);

/* All zero before the target has started. */
FmEngineStatus fm_stage_status(const char *stage);

/* Appends the FmFailure whose names are not in the set `taken`, and adds them to that. */
void fm_stage_take_failures(const char *stage, GHashTable *taken, GPtrArray *failures);

/* The inputs (GBytes) in a file of the stage, where each follows its size. Empties the file. */
GPtrArray *fm_stage_take_inputs(const char *stage, const char *name, gsize limit);

/* The last words of a target or engine that gave up, as one line. */
char *fm_stage_last_words(const FmOutcome *outcome);
