/* A crash in the terms of its prog: which call was under way, and whose memory was hit. */
#pragma once

#include "harness/misuse/misuse.h"
#include "prog/trailer.h"

/* A line of the harness. */
typedef struct {
    const FmOp *op; /* NULL outside the calls */
    bool is_destructor;
    bool is_direct; /* the harness itself allocated, freed or accessed, not the library for it */
    const char *helper; /* the outermost function of the harness's runtime on the way, or NULL */
    int depth;          /* frames of the library below the line */
} FmSpot;

typedef struct {
    const FmCatalog *catalog;
    const FmProg *prog; /* NULL for a harness that a model wrote */
    FmExperiment *experiment;
    const FmCrash *crash;
    const GPtrArray *samples;
    FmSpot at;
    FmSpot allocated;
    FmSpot freed;
    FmTrailer trailer;  /* the least that the crash needs */
    FmProg *straight;   /* what `prog` does under that */
    GPtrArray *earlier; /* the FmOp of that which may have run before the crash, its own included */
    FmMisuse *advice;   /* `is_usual`, and a mend that helps fuzzing though the bug is theirs */
} FmSuspect;

/* Each question gives FM_CALLS_SOUND where it finds nothing against the harness. */
typedef FmMisuse FmQuestion(const FmSuspect *suspect);

/* These only read the report. */
FmQuestion fm_suspect_lifetime, fm_suspect_memory, fm_suspect_precondition, fm_suspect_comment,
    fm_suspect_leak;

/* These read the project's source, or how its callers use it. */
FmQuestion fm_suspect_set_up, fm_suspect_order;

/* These replay. */
FmQuestion fm_suspect_input, fm_suspect_options, fm_suspect_guesses, fm_suspect_twin;

/* Whether the crash's type is one of the words of `types`, which may end in a star. */
bool fm_suspect_is(const FmSuspect *suspect, const char *types);

/* Whether the code stopped at something that it took for granted, and corrupted nothing. */
bool fm_suspect_is_refusal(const FmSuspect *suspect);

/* Whether it missed the harness's copy of the input, and whether by reading. */
bool fm_suspect_overruns_input(const FmSuspect *suspect);
bool fm_suspect_reads_past_input(const FmSuspect *suspect);

/* Whether the one block that it needs takes text, and writes past a buffer of the library's own. */
bool fm_suspect_overruns_with_text(const FmSuspect *suspect);

FmMisuse fm_suspect_ours(const char *reason, FmMend mend, const FmOp *op);
FmMisuse fm_suspect_doubt(const char *reason, FmMend mend, const FmOp *op);

/* The sentences of a function's comment that state a condition. `callable` may be NULL. */
GPtrArray *fm_suspect_conditions(const FmCallable *callable);
