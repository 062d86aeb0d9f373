/* What replays have shown of a crash, and the verdicts that oracle/verdict.h draws from it. */
#pragma once

#include "record/crash.h"

typedef enum {
    FM_VERDICT_VULNERABILITY,
    FM_VERDICT_LIBRARY_HARDENING,
    FM_VERDICT_ASSERTION_FAILURE,
    FM_VERDICT_WRONG_RESULT,
    FM_VERDICT_OOM,
    FM_VERDICT_TIMEOUT,
    FM_VERDICT_HARNESS_BUG,
    FM_VERDICT_DUPLICATE,
    FM_VERDICT_NON_REPRODUCIBLE,
    FM_VERDICT_NEEDS_INVESTIGATION,
} FmVerdict;
extern const char *const fm_verdict_names[];

/* A severity, or, without the first, a confidence. */
typedef enum {
    FM_LEVEL_CRITICAL,
    FM_LEVEL_HIGH,
    FM_LEVEL_MEDIUM,
    FM_LEVEL_LOW,
} FmLevel;
extern const char *const fm_level_names[];

/* How further replays of the reproducer ended. */
typedef enum {
    FM_REPEAT_ALWAYS,
    FM_REPEAT_SOMETIMES,
    FM_REPEAT_NEVER,
} FmRepeat;

/* How a harness that we or a model wrote came to the crash. */
typedef enum {
    FM_CALLS_SOUND,    /* nothing that the crash needs is a guess */
    FM_CALLS_UNTESTED, /* time ran out first */
    FM_CALLS_GUESSED,
    FM_CALLS_MISUSED,
} FmCalls;

/* A comparison whose value tells inputs that crash from clean ones like them. */
typedef struct {
    FmFrame place;
    int crashing; /* how many such inputs were tried */
    int clean;    /* how many it tells apart; 0 where no such comparison is known */
    gint64 crashing_bound, clean_bound; /* the values nearest to each other */
} FmCondition;
FM_DECLARE_RECORD(FmCondition, fm_condition)

typedef struct {
    FmRepeat repeat;
    FmCalls calls;
    char *calls_reason; /* a sentence, for a guess or a misuse */
    char *witness;      /* the caller that the harness follows: "tests/parse.c:41" */
    char *program;      /* the fewest calls that give the crash, as straight C; or a command line */
    char *comment;      /* what the function's comment says of its preconditions */
    bool needs_no_input;    /* the empty input and unrelated ones fail in the very same way */
    bool is_from_arguments; /* so do they, under the same command line */
    bool was_clean;         /* on a base with the same callers, under the same harness */
    bool is_own_code;       /* the faulty code is proved to be the change's own */
    GPtrArray *trail; /* FmFrame that set or pass the bad index or length, the nearest first */
    bool is_compared; /* on that way */
    int first_byte;   /* of the reproducer that gives it */
    int end_byte;     /* past the last, or 0 where none is known */
    FmCondition condition;
    bool has_opinion;
    FmVerdict opinion; /* a model's */
} FmEvidence;
FM_DECLARE_RECORD(FmEvidence, fm_evidence)
