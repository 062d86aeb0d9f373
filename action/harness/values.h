/* Arguments that are numbers, enums and flags: drawn from options, within what the API allows. */
#pragma once

#include "harness/draft.h"

/* Fills in `argument` for the parameter at `position`, or says why not. */
bool fm_values_fill(FmDraft *draft, const FmCallable *callable, guint position, FmStage stage,
                    FmArgument *argument);

/* Makes `argument` one of `choices` by an option, and the first where that is zero. */
void fm_values_choose(FmDraft *draft, const FmParameter *parameter, const GPtrArray *choices,
                      FmArgument *argument);

/* The same among the constants that callers pass for it, and the others of their family. */
void fm_values_choose_named(FmDraft *draft, const FmParameter *parameter, FmArgument *argument);

/* The enumerator of an enum that means success, or NULL. */
const char *fm_values_success(const FmCatalog *catalog, const FmType *type);

/* FmStep.test for a call, or NULL where its result does not tell. */
char *fm_values_test(const FmCatalog *catalog, const FmApiFunction *function);
