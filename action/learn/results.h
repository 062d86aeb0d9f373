/* Takes what a call gives: tests it, reads it to its stated size, and frees what is ours. */
#pragma once

#include "learn/draft.h"

/* For a request whose op has its arguments and is the last of the draft. */
void fm_results_take(FmDraft *draft, FmRequest *request);

/* The call that ends the life of an object, or NULL. `maker` may be NULL. */
FmOp *fm_results_destructor(FmDraft *draft, int object, const FmRequest *maker, bool is_ours);

/* Whether a struct holds nothing but numbers, and is not the head of something larger. */
bool fm_results_is_plain(const FmCatalog *catalog, const FmType *type);

/* Whether the library allocates objects of a type itself, so that a caller must not. */
bool fm_results_is_handed_out(const FmCatalog *catalog, const FmType *type);
