/* Runs inputs through a target that was linked with runtime/replay.c, and tells how each ended. */
#pragma once

#include "sandbox/target.h"

typedef struct {
    bool together;    /* many inputs in one process, restarted when it dies; else a fork for each */
    bool leaks;       /* look for leaks */
    bool keep_output; /* fill in `output` */
    double timeout;   /* seconds for one input; 0 for FM_LIMIT_INPUT_SECONDS */
} FmReplayOptions;

typedef enum {
    FM_REPLAY_NOT_RUN, /* the deadline came first */
    FM_REPLAY_CLEAN,   /* returned, or exited of its own accord, with no report */
    FM_REPLAY_FAULT,   /* a signal, a sanitizer's report or a leak */
    FM_REPLAY_TIMEOUT,
    FM_REPLAY_OUT_OF_MEMORY,
} FmReplayEnd;

typedef struct {
    FmReplayEnd end;
    int signal;
    int exit_status;
    char *log;    /* stderr, unsymbolised, where it did not end cleanly */
    char *output; /* stdout */
    double seconds;
} FmReplay;

/*
 * One FmReplay for each of `paths` (absolute; their folders are shown to the sandbox), in order.
 * A variable such as LLVM_PROFILE_FILE goes into a copy of the target's sandbox beforehand.
 */
GPtrArray *fm_replay_files(const FmTarget *target, const GPtrArray *paths,
                           const FmReplayOptions *options, FmDeadline deadline, GError **error);

/* The same for GBytes. */
GPtrArray *fm_replay_inputs(const FmTarget *target, const GPtrArray *inputs,
                            const FmReplayOptions *options, FmDeadline deadline, GError **error);
