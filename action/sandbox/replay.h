/* Runs inputs through a target that was linked with runtime/replay.c, and tells how each ended. */
#pragma once

#include "sandbox/target.h"

/*
 * With `together`, undefined behaviour or a leak at one place is a fault of the first inputs that
 * show it, not of all, which keeps a sweep of a corpus cheap.
 */
typedef struct {
    bool together;    /* many inputs in one process, restarted when it dies; else a fork for each */
    bool leaks;       /* look for leaks, unless the target is isolated: its exit frees all */
    bool keep_output; /* fill in `output` */
    bool comparisons; /* with those of runtime/comparisons.h, in place of stdout */
    bool full_stacks; /* follow allocations through libraries without frame pointers; slow */
    bool roomy_stack; /* four times the usual, which makes up for the sanitizer's larger frames */
    double timeout;   /* seconds busy or asleep for one input; 0 for FM_LIMIT_INPUT_SECONDS */
} FmReplayOptions;

typedef enum {
    FM_REPLAY_NOT_RUN, /* the deadline came first, or its file could not be read */
    FM_REPLAY_CLEAN,   /* returned, or exited of its own accord, with no report */
    FM_REPLAY_FAULT,   /* a signal, a sanitizer's report or a leak */
    FM_REPLAY_TIMEOUT,
    FM_REPLAY_OUT_OF_MEMORY,
} FmReplayEnd;

typedef struct {
    FmReplayEnd end;
    int signal;
    int exit_status;
    char *log;              /* the end of stderr and then `reports`, where it did not end cleanly */
    const char *reports;    /* the part of `log` that sanitizers wrote, unsymbolised */
    char *output;           /* the end of stdout */
    bool leak_check_failed; /* LeakSanitizer itself did */
    double seconds;
} FmReplay;

/*
 * One FmReplay for each of `paths` (absolute; read here, and never shown to the sandbox), in order.
 * A target that cannot start is an error, and LeakSanitizer's own failure a warning.
 * A variable such as LLVM_PROFILE_FILE goes into a copy of the target's sandbox beforehand.
 */
GPtrArray *fm_replay_files(const FmTarget *target, const GPtrArray *paths,
                           const FmReplayOptions *options, FmDeadline deadline, GError **error);

/* The same for GBytes. */
GPtrArray *fm_replay_inputs(const FmTarget *target, const GPtrArray *inputs,
                            const FmReplayOptions *options, FmDeadline deadline, GError **error);

/* Sets the sanitizers' options under which inputs are replayed. */
void fm_replay_set_environment(FmSandbox *sandbox, const FmReplayOptions *options);
