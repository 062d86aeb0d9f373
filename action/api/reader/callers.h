/*
 * Reads how tests, examples and programs use the library: each function is walked in order, with
 * its helpers inlined, and with what each variable holds.
 */
#pragma once

#include "api/reader/facts.h"

/* A call site whose function and constants are not yet known to be public. */
typedef struct {
    FmCallSite *site;
    FmBodyFacts *body;   /* NULL for an assignment */
    GPtrArray *literals; /* for each argument that is a constant or a length, its value, or NULL */
    FmApiFunction *instance; /* of a template, as this caller instantiates it; or NULL */
    const char *last_test;
} FmRawSite;

typedef struct {
    const FmUnit *unit;
    GPtrArray *sites; /* FmRawSite */
} FmRawUsage;

/* Appends an FmRawUsage for each function of the unit's own file that calls others' functions. */
void fm_callers_read(FmFacts *facts, const FmParsed *parsed, const FmUnit *unit, GPtrArray *usages);
