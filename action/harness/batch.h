/* Candidates compiled into one program, so that they are linked once and their edges compare. */
#pragma once

#include "build/build.h"
#include "harness/plan.h"

/* A plan on trial, and what became of it. */
typedef struct {
    FmCallPlan *plan;
    char *key;         /* of its lead; NULL for a harness that is fuzzed already */
    double preference; /* from 0 to 1: between two that reach the same, the greater wins */
    bool is_pinned;
    bool parses;
    GPtrArray *all_includes; /* a preamble to fall back on, or NULL */

    char *problem; /* why it is dropped, or NULL */
    bool is_tried; /* false where time ran out first */
    bool has_won;
    GPtrArray *corpus;  /* GBytes */
    GPtrArray *crashes; /* GBytes */
    int edges;
    int position; /* in its batch */
} FmCandidate;

/* Takes over `plan`. */
FmCandidate *fm_candidate_new(FmCallPlan *plan, const char *key);
GPtrArray *fm_candidate_list_new(void);

/*
 * Compiles the FmCandidate that have no problem, and gives a problem to
 * each that the compiler refuses. NULL where none is left, or time ran out.
 */
FmHarness *fm_batch_compile(FmBuild *build, const GPtrArray *candidates, FmDeadline deadline);

/* A candidate's own harness, which lacks the headers of the others. NULL where it gets a problem.
 */
FmHarness *fm_batch_compile_alone(FmBuild *build, FmCandidate *candidate, FmDeadline deadline);

/* Makes a target of that harness run one candidate. */
void fm_batch_select(FmTarget *target, const FmCandidate *candidate);
