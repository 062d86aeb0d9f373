/* How fuzzmend talks to the engines' runtimes: variables, and the files of a shared folder. */
#pragma once

#include <stdint.h>

#define FM_FOLDER_VARIABLE "FUZZMEND_FOLDER"
#define FM_TIMEOUT_VARIABLE "FUZZMEND_TIMEOUT_MS"
#define FM_LEAST_TIMEOUT_VARIABLE "FUZZMEND_LEAST_TIMEOUT_MS" /* however many there were */
#define FM_MEMORY_VARIABLE "FUZZMEND_MEMORY_MB"
#define FM_THRIFTY_VARIABLE "FUZZMEND_THRIFTY" /* an allocation that is refused is no failure */
#define FM_EXECUTIONS_VARIABLE "FUZZMEND_EXECUTIONS"
#define FM_LENGTH_VARIABLE "FUZZMEND_MAX_LENGTH" /* inputs are cut to it, unless it is 0 */
#define FM_ISOLATED_VARIABLE "FUZZMEND_ISOLATED"
#define FM_LOOPS_VARIABLE "FUZZMEND_LOOPS" /* an isolated target runs as loop.h says */

/* What common.h needs of the link. */
#define FM_RUNTIME_LINK_FLAGS "-Wl,--wrap=sigaction,--wrap=signal,--wrap=__sysv_signal"
/* And loop.h, beside loop.ld. */
#define FM_LOOP_LINK_FLAGS "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup"

/* One FmEngineStatus, which all processes of the target map. */
#define FM_STATUS_FILE "status"

typedef struct {
    uint64_t executions;
    uint64_t crashes;
    uint64_t timeouts;
    uint64_t saved_bytes;
    uint64_t history_bytes;
} FmEngineStatus;

/* Holds one input for each way of failing, named by one of these words and a hash of the stack. */
#define FM_FAILURES_FOLDER "failures"
#define FM_FAILURE_CRASH "crash"
#define FM_FAILURE_UNDEFINED "undefined"
#define FM_FAILURE_TIMEOUT "timeout"
#define FM_FAILURE_MEMORY "memory"

/* Holds, under the same names, the sequence of inputs that a crash or a hang was the last of. */
#define FM_HISTORIES_FOLDER "histories"

/*
 * An input that starts with this is a sequence: several inputs for one process, each behind its
 * size as a uint32_t.
 */
#define FM_SEQUENCE_MARKER "\377SEQUENCE\n"

/* With this variable, an AFL++ target saves inputs as patterns.h says, each behind its size. */
#define FM_PATTERNS_VARIABLE "FUZZMEND_PATTERNS"
#define FM_PATTERNS_FILE "patterns"
#define FM_PATTERNS_SEEN "patterns-seen"
#define FM_PATTERNS_LIMIT (16 << 20)

/* Where a libFuzzer target marks the corpus files that it died on. */
#define FM_LOADING_FILE "loading"

/*
 * Given this argument, a libFuzzer target runs the inputs of FM_MERGE_INPUTS, each behind its size
 * as a uint32_t, and writes an FmMerged for each. It keeps what it has seen in FM_MERGE_SEEN.
 */
#define FM_MERGE_ARGUMENT "--sift"
#define FM_MERGE_INPUTS "inputs"
#define FM_MERGE_RESULTS "results"
#define FM_MERGE_SEEN "seen"

/*
 * Where FM_MERGE_WEIGHTS exists, it has a byte for each edge, and FM_MERGE_PLACES gets each edge's
 * offset in the program as a uint64_t.
 */
#define FM_MERGE_WEIGHTS "weights"
#define FM_MERGE_PLACES "places"

/* Gets, in the form of the inputs, what a harness says it was given back on the way to a new edge.
 */
#define FM_MERGE_OUTPUTS "outputs"
#define FM_MERGE_OUTPUTS_LIMIT (4 << 20)

typedef enum {
    FM_MERGE_NOT_RUN,
    FM_MERGE_FAILED,
    FM_MERGE_REDUNDANT,
    FM_MERGE_USEFUL, /* the first to show a feature, or by far the smallest */
} FmMergeVerdict;

typedef struct {
    uint32_t verdict;
    uint32_t edges;
    uint32_t new_edges;
    uint32_t new_features; /* an edge has one for each order of magnitude of its count */
    uint32_t microseconds;
    uint32_t bad_index;     /* it ran on past an index outside its array */
    uint32_t reached_calls; /* a generated harness got to its last point */
    uint32_t weight;        /* the greatest of its edges' */
} FmMerged;

/*
 * Given this argument, an AFL++ target lends out the harness's own mutator on its standard input,
 * a socket. It greets with one byte. Each FmMutation and its data is answered in the same form.
 */
#define FM_MUTATE_ARGUMENT "--mutate"
#define FM_RELAY_VARIABLE "FUZZMEND_RELAY_PROGRAM"

typedef struct {
    uint32_t size;
    uint32_t limit;
    uint32_t seed;
} FmMutation;
