/* The entry points of a library, each with the ways of going on from it that are worth a trial. */
#pragma once

#include "learn/catalog.h"

typedef struct {
    FmCallable *entry;    /* takes the input */
    int input;            /* the position that carries it; an object there does so in its fields */
    FmSighting sighting;  /* the caller to follow, or none to go by types */
    FmCallable *iterator; /* works through the input afterwards, or NULL */
    GPtrArray *calls;     /* the FmCallable that it is likely to call, the entry first */
    const GPtrArray *before, *after; /* FmCallable that a model wants around the entry, or NULL */
    bool parses;    /* it does enough with the input to be made for input from outside */
    double weight;  /* from 0 to 1: how likely the input is to be what it works on */
    double promise; /* where nothing is known yet */
    char *key;      /* the same in a later run unless the code that it reaches has changed */
} FmEntrySpec;

/* FmEntrySpec for the functions that match `wanted` (globs; all where empty), the best first. */
GPtrArray *fm_entries_find(FmCatalog *catalog, const GPtrArray *wanted);

/* The weight times the lines that it reaches outside `known`, which may be NULL. */
double fm_entries_promise(FmCatalog *catalog, const FmEntrySpec *spec, const FmReached *known);

void fm_entries_add_reach(FmCatalog *catalog, const FmEntrySpec *spec, FmReached *set);

/* Why a function is no entry point, or NULL. */
char *fm_entries_refusal(const FmCatalog *catalog, const FmCallable *callable);

/* The function that has filled the bytes which `callable` takes, wherever it is called; or NULL. */
const FmCallable *fm_entries_filler(const FmCatalog *catalog, const FmCallable *callable);

/* A call that callers make on the same data first, and go on only if it succeeds; or none. */
FmSighting fm_entries_validator(const FmCatalog *catalog, const FmCallable *callable);

/* A public function that checks the same arguments and then calls `callable`, or NULL. */
FmCallable *fm_entries_checked_twin(const FmCatalog *catalog, const FmCallable *callable);

/* The FmSighting that come after `main` on its path and take its objects, or what those give. */
GArray *fm_entries_followers(const FmCatalog *catalog, FmSighting main);

/* The caller of a function that goes on to do most with it, or none. */
FmSighting fm_entries_best_sighting(const FmCatalog *catalog, const FmCallable *callable);
