/* Inputs near a reproducer, made without chance, which probe the edges of a fix. */
#pragma once

#include "record/crash.h"

/* At most `most` GBytes, many of which lie just inside or outside the bound that `crash` broke. */
GPtrArray *fm_neighbours_all(GBytes *input, const FmCrash *crash, guint most);

/* A few GBytes that are likely to take the reproducer's path without its crash. */
GPtrArray *fm_neighbours_mild(GBytes *input);
