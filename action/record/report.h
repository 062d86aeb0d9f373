/* All that a run has to tell, from which every output format is rendered. */
#pragma once

#include "record/coverage.h"
#include "record/finding.h"

/* Where time went. */
typedef struct {
    char *name;
    double seconds;
} FmExpense;
FM_DECLARE_RECORD(FmExpense, fm_expense)

typedef struct {
    char *provider;
    char *model;
    int requests;
    gint64 input_tokens;
    gint64 cached_tokens;
    gint64 output_tokens;
} FmUsage;
FM_DECLARE_RECORD(FmUsage, fm_usage)

/* Lines of one file. */
typedef struct {
    char *path;
    GArray *lines;
} FmLines;
FM_DECLARE_RECORD(FmLines, fm_lines)

/* What the stages of a run could not do, from which oracle/gate.h says whether it could tell. */
typedef struct {
    char *fault;       /* what ended it early: a sentence with the remedy */
    char *base;        /* why the base could not be fetched or built */
    GPtrArray *broken; /* a sentence for each harness or changed file that was not built */
    int untriaged;     /* failing inputs that wait for a later run */
    int slow;          /* inputs that may hang, and were not seen to be as slow on the base */
    int lost_shards;
} FmShortfall;
FM_DECLARE_RECORD(FmShortfall, fm_shortfall)

typedef struct {
    int number;
    char *project; /* its name, for titles */
    char *started;
    char *commit;
    char *base;
    char *shard;
    char *build_system;
    bool default_branch; /* its findings are those of the default branch, not of a change */
    double build_seconds;
    double total_seconds;
    gint64 executions;
    FmTotals coverage;
    int open_findings;
    bool failed;
    bool incomplete;      /* it could not tell; `failed` outranks that */
    bool aborted;         /* it ended before it had looked at any finding */
    bool was_to_fuzz;     /* it is over, and had no --no-fuzz */
    bool is_narrowed;     /* the user chose what to fuzz, which may be a small part */
    bool fails_on_limits; /* a hang or memory blow-up that the base lacks fails it */
    FmShortfall shortfall;
    char *reason;       /* why the run passed, failed or could not tell */
    GPtrArray *failing; /* the ids that fail it */
    char *fail_on;
    GPtrArray *fail_verdicts; /* the names of the verdicts that fail a run and open issues */
    GPtrArray *warnings;
} FmRun;
FM_DECLARE_RECORD(FmRun, fm_run)

/* How to rebuild a harness with clang alone, in a checkout. */
typedef struct {
    char *finding;
    char *script;
} FmRecipe;
FM_DECLARE_RECORD(FmRecipe, fm_recipe)

typedef struct {
    FmRun run;
    GPtrArray *findings;  /* FmFinding, the gravest first */
    GPtrArray *harnesses; /* FmProgress */
    FmCoverage coverage;
    GPtrArray *gaps;         /* FmGap, the largest first */
    GPtrArray *rounds;       /* FmRound, of this and earlier runs, oldest first */
    GPtrArray *earlier_runs; /* FmRun, oldest first */
    GPtrArray *entry_points; /* FmEntryPoint */
    GPtrArray *functions;    /* FmFunction */
    GPtrArray *changed;      /* FmLines that differ from the base */
    GPtrArray *unreached;    /* FmLines: those of them that no input ran */
    GPtrArray *stages;       /* FmExpense: wall clock */
    GPtrArray *core_time;    /* FmExpense: the cores' time, the first being "running targets" */
    GPtrArray *recipes;      /* FmRecipe, one for each open finding */
    FmUsage usage;
} FmReport;
FM_DECLARE_RECORD(FmReport, fm_report)

/* Orders the findings: open before closed, then by verdict and severity. */
void fm_report_sort(FmReport *report);
