/* Learns the prog for an entry point: set-up, the feed, and what follows. */
#pragma once

#include "learn/entries.h"
#include "prog/prog.h"

/* NULL, with a sentence in `*problem`, where it cannot be called. */
FmProg *fm_learn_prog(FmCatalog *catalog, const FmProject *project, const FmEntrySpec *spec,
                      char **problem);

/* Sets its language and includes from what it calls. `all` takes the whole sets of those headers.
 */
void fm_learn_declare(const FmCatalog *catalog, const FmProject *project, FmProg *prog, bool all);

/* Whether every function that its ops call is still there. Blocks that lack theirs are taken out.
 */
bool fm_learn_refit(const FmCatalog *catalog, FmProg *prog);

/*
 * Where a public header declares a function of this name and nothing defines it, gives the prog one
 * that does nothing. Returns whether it is new.
 */
bool fm_learn_hook(const FmCatalog *catalog, FmProg *prog, const char *name);
