/* What fuzzing reached, what stands in its way, and what each round did. */
#pragma once

#include "record/harness.h"

typedef struct {
    gint64 covered;
    gint64 total;
} FmCount;
FM_DECLARE_RECORD(FmCount, fm_count)

typedef struct {
    FmCount lines;
    FmCount branches;
} FmTotals;
FM_DECLARE_RECORD(FmTotals, fm_totals)

/* Each pair of arrays runs in parallel. Counts saturate. */
typedef struct {
    char *path;
    GArray *lines;
    GArray *line_hits;
    GArray *branch_lines;
    GArray *branch_hits;
} FmFileCoverage;
FM_DECLARE_RECORD(FmFileCoverage, fm_file_coverage)

typedef struct {
    FmTotals totals;
    GPtrArray *files; /* FmFileCoverage, sorted by path; the project's own code only */
} FmCoverage;
FM_DECLARE_RECORD(FmCoverage, fm_coverage)

/* A branch that was reached but never taken. */
typedef struct {
    char *path;
    int line;
    char *function;
    char *guard;      /* the condition's source text */
    int lines_behind; /* uncovered lines that it keeps us from, callees included */
    char *action;     /* what was done about it, or NULL */
} FmGap;
FM_DECLARE_RECORD(FmGap, fm_gap)

typedef struct {
    int run;    /* counts the runs of a state, from 1 */
    int number; /* counts the rounds of a harness, from 1, across runs */
    char *harness;
    char *time;
    double seconds;
    gint64 executions;
    int corpus;
    int crashes;
    FmTotals coverage;
    char *note;
} FmRound;
FM_DECLARE_RECORD(FmRound, fm_round)

/* How one harness is doing in this run. */
typedef struct {
    FmHarness harness;
    char *activity; /* "waiting", "fuzzing with afl", "plateau", "done", ... */
    gint64 executions;
    double executions_per_second;
    double seconds;
    int restored; /* corpus files at the start */
    int saved;    /* and at the end */
    FmTotals coverage;
    bool measured;   /* `coverage` and `input_lines` are known */
    int input_lines; /* covered lines that an empty input does not reach */
    bool is_stuck;   /* every input that it was given crashed or hung */
    char *refusal;   /* the compiler's or linker's words, where it did not build */
} FmProgress;
FM_DECLARE_RECORD(FmProgress, fm_progress)
