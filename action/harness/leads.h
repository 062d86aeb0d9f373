/* The ways into a library that are worth a plan, and how promising each is. */
#pragma once

#include "harness/catalog.h"

enum {
    FM_LEAD_HEAVIEST = 1000
};

typedef struct {
    FmCallable *entry;  /* takes the input */
    FmCallable *driver; /* works through it afterwards, or NULL */
    FmCallable *answer; /* takes what the driver received, or NULL */
    bool parses;        /* by its name or its driver, it is made for input from outside */
    double promise;     /* where nothing is known yet */
    int weight;         /* how likely the input is to be what it parses */
    char *key;          /* the same in a later run unless the code that it reaches has changed */
} FmLead;

/* FmLead for the functions that match `wanted` (globs; all where empty), the best first. */
GPtrArray *fm_leads_find(FmCatalog *catalog, const GPtrArray *wanted);

/* The weight times the lines that it reaches outside `known`, which may be NULL. */
double fm_lead_promise(FmCatalog *catalog, const FmLead *lead, const FmReached *known);

void fm_lead_add_reach(FmCatalog *catalog, const FmLead *lead, FmReached *set);

/* Why a function is no way in, or NULL. */
char *fm_leads_refusal(const FmCatalog *catalog, const FmCallable *callable);

/* Whether it moves bytes through a struct with fields like next_in and avail_out. */
bool fm_callable_pumps(const FmCatalog *catalog, const FmCallable *callable);
