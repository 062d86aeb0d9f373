/* A crash in the terms of its harness: which call was under way, and whose memory was hit. */
#pragma once

#include "harness/blame.h"

/* A line of the harness. */
typedef struct {
    const FmStep *step; /* NULL outside the calls, as where the input is copied */
    bool releases;
    bool is_direct; /* the harness itself allocated, freed or accessed, not the library for it */
    int depth;      /* frames of the library below the line */
} FmPlace;

typedef struct {
    const FmCatalog *catalog;
    const FmCallPlan *plan;
    FmExperiment *experiment;
    const FmCrash *crash;
    const GPtrArray *samples;
    FmPlace at;
    FmPlace allocated;
    FmPlace freed;
    GPtrArray *earlier; /* FmStep that may have run before the crash, its own included */
    FmBlame *advice;    /* `is_usual`, and a repair that helps fuzzing though the bug is theirs */
} FmSuspect;

/* Each question gives FM_FAULT_THEIRS where it finds nothing against the harness. */
typedef FmBlame FmQuestion(const FmSuspect *suspect);

/* These only read the report. */
FmQuestion fm_suspect_lifetime, fm_suspect_memory, fm_suspect_precondition, fm_suspect_comment,
    fm_suspect_leak;

/* This reads the project's source too. */
FmQuestion fm_suspect_set_up;

/* These replay. */
FmQuestion fm_suspect_input, fm_suspect_options, fm_suspect_amounts, fm_suspect_nulls,
    fm_suspect_numbers, fm_suspect_results, fm_suspect_follow_up;

/* Whether the crash's type is one of the words of `types`. */
bool fm_suspect_is(const FmSuspect *suspect, const char *types);

/* Whether the code stopped at something that it took for granted, and corrupted nothing. */
bool fm_suspect_is_refusal(const FmSuspect *suspect);

/* Whether it read past the end of the harness's copy of the input. */
bool fm_suspect_reads_past_input(const FmSuspect *suspect);

/* The sentences of a function's comment that state a condition. `callable` may be NULL. */
GPtrArray *fm_suspect_conditions(const FmCallable *callable);
