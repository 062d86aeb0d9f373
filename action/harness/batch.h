/* Candidates compiled into one program, so that they are linked once and their edges compare. */
#pragma once

#include "build/build.h"
#include "learn/catalog.h"
#include "prog/prog.h"

/* A prog on trial, and what became of it. */
typedef struct {
    FmProg *prog;
    bool is_new;       /* otherwise it is fuzzed already, and only sets the bar */
    double preference; /* from 0 to 1: between two that reach the same, the greater wins */
    bool is_pinned;
    bool parses;
    int exactness; /* 2 where a parser gets our bytes with a length, 1 as a string, else 0 */
    bool has_all_headers;

    char *problem; /* why it is dropped, or NULL */
    bool is_tried; /* false where time ran out first */
    bool has_won;
    GPtrArray *corpus;  /* GBytes */
    GPtrArray *crashes; /* GBytes */
    int edges;
    int position; /* in its batch */
} FmEntrant;

/* Takes over `prog`. */
FmEntrant *fm_batch_entrant(FmProg *prog, bool is_new);
GPtrArray *fm_batch_list_new(void);

/*
 * Compiles the FmEntrant that have no problem. A call that the compiler refuses is taken out, or
 * gives its entrant a problem. NULL where none is left, or time ran out.
 */
FmHarness *fm_batch_compile(FmBuild *build, const FmCatalog *catalog, const GPtrArray *entrants,
                            FmDeadline deadline);

/* The same for an entrant's own harness, which lacks the headers of the others. */
FmHarness *fm_batch_compile_alone(FmBuild *build, const FmCatalog *catalog, FmEntrant *entrant,
                                  FmDeadline deadline);

/* Makes a target of a batch run one entrant. */
void fm_batch_select(FmTarget *target, const FmEntrant *entrant);
