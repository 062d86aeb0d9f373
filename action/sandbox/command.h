/*
 * The one way to run a program. Any thread may call. Nothing that a child starts outlives it, and
 * no child outlives this process, however either ends. Address randomisation is off in children.
 */
#pragma once

#include "base/deadline.h"
#include "sandbox/sandbox.h"

/* Set the fields directly, or through the functions below. */
typedef struct {
    FmSandbox *sandbox; /* its own copy, for further mounts and variables */
    GPtrArray *argv;    /* the program is looked up in the sandbox's PATH */
    char *directory;    /* owned; NULL for a temporary folder */
    GBytes *input;      /* owned; standard input, empty where NULL */
    bool merge_output;  /* stderr goes to `out` too */
    gsize output_limit; /* bytes kept of each stream, from its start and its end; 1 MiB at first */
    int memory_mb;      /* resident, of all its processes; 8 GiB at first */
    int file_mb;        /* of any file that it writes; 2 GiB at first */
} FmCommand;

typedef enum {
    FM_END_EXITED,
    FM_END_SIGNALLED,
    FM_END_TIMED_OUT,
    FM_END_OUT_OF_MEMORY,
} FmEnd;

typedef struct {
    FmEnd end;
    int status;   /* the exit status or the signal; 127 where the program is missing */
    GString *out; /* raw bytes */
    GString *err;
    bool truncated;
    double seconds;
    double cpu_seconds;
} FmOutcome;

typedef struct FmChild FmChild;

FmCommand *fm_command_new(const FmSandbox *sandbox, const char *program,
                          ...) G_GNUC_NULL_TERMINATED;
void fm_command_add(FmCommand *command, const char *first, ...) G_GNUC_NULL_TERMINATED;
void fm_command_addf(FmCommand *command, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fm_command_add_all(FmCommand *command, const GPtrArray *words);
void fm_command_free(FmCommand *command);

/* Runs it to its end or the deadline. An error means that the sandbox itself did not start. */
FmOutcome *fm_command_run(const FmCommand *command, FmDeadline deadline, GError **error);

/* Starts it and returns at once. */
FmChild *fm_command_start(const FmCommand *command, GError **error);

/* Waits until it has ended, or the deadline, and says whether it has ended. */
bool fm_child_wait(FmChild *child, FmDeadline deadline);

/* Sends a signal to the program itself. */
void fm_child_signal(FmChild *child, int signal_number);

/* Waits until the deadline, kills what is left, and frees `child`. */
FmOutcome *fm_child_finish(FmChild *child, FmDeadline deadline, GError **error);

/* Whether it exited with status 0. */
bool fm_outcome_ok(const FmOutcome *outcome);
void fm_outcome_free(FmOutcome *outcome);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmCommand, fm_command_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmOutcome, fm_outcome_free)
