/* Ranks the functions that can make an object where no caller shows how. */
#pragma once

#include "learn/catalog.h"

/* Borrows the FmCallable that make a `type` with no input, the best for `user` first. */
GPtrArray *fm_makers_rank(const FmCatalog *catalog, const char *type, const FmCallable *user);

/* Borrows those that can stand in the place of `first`, and take only numbers and strings. */
GPtrArray *fm_makers_alternatives(const FmCatalog *catalog, const FmCallable *first,
                                  const FmCallable *user);

/* A caller that gives what `maker` made to `user`, or none. */
FmSighting fm_makers_sighting(const FmCallable *maker, const FmCallable *user);
