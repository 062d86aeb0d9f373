/*
 * Gives a prog a block for each further public function that can be called soundly.
 *
 * Blocks work on one variable for each type, the cursor. It starts as the prog's own object of that
 * type, or else as the last that a block made, and moves to whatever a block returns. A call that
 * may free memory sends every cursor home, so that none is left on a part that has gone.
 */
#pragma once

#include "learn/catalog.h"
#include "prog/prog.h"
#include "prog/trailer.h"

/*
 * Appends the blocks that it lacks, and returns how many. Of the signatures in `hosted`, which
 * other harnesses call, it takes only those that set up or show its own objects, as it does of all
 * where `is_narrow`. `problems`, which may be NULL, maps the signature of each function that gets
 * no block to why.
 */
guint fm_blocks_add(FmCatalog *catalog, FmProg *prog, GHashTable *hosted, bool is_narrow,
                    GHashTable *problems);

/* Appends the calls that make the objects which a block needs, and then the block's own. */
FmTrailerCall *fm_blocks_call(const FmProg *prog, guint block, FmTrailer *trailer);

/* FmTrailer that call blocks in the orders that callers do. */
GArray *fm_blocks_orders(const FmCatalog *catalog, const FmProg *prog);

/* A caller that makes these calls (signatures) in this order on one object or its parts, or none.
 */
FmSighting fm_blocks_find_order(const FmCatalog *catalog, const GPtrArray *signatures);
