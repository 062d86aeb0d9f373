/*
 * Tells a harness's misuse of the API from a bug in the library. The crash is first cut down to the
 * fewest calls and options. What is then left of guesses is replaced, replayed and compared.
 */
#pragma once

#include "harness/misuse/experiment.h"
#include "learn/catalog.h"
#include "prog/mend.h"
#include "prog/trailer.h"
#include "record/evidence.h"

typedef struct {
    FmCalls calls;
    const char *reason; /* a sentence, unless the calls are sound */
    FmMend mend;
    int op;           /* the id of the one to mend */
    bool is_usual;    /* most inputs meet it, so the harness is of little use as it is */
    FmTrailer needed; /* the calls and options that the crash needs */
} FmMisuse;

/* Records what it finds in `evidence` too. `samples` are ordinary inputs (GBytes). Any thread may
 * call. */
FmMisuse fm_misuse_judge(const FmCatalog *catalog, FmExperiment *experiment,
                         const GPtrArray *samples, FmEvidence *evidence);

/* With no library for others, what the headers declare is the inside of a program. */
bool fm_misuse_is_inside_program(const FmProject *project, const FmCatalog *catalog,
                                 const FmCallable *callable);
