/* Chooses the numbers, enumerators, flags and named constants of a call. */
#pragma once

#include "learn/draft.h"

/* A control over the values that suit a parameter or field. `passed` may be NULL. */
FmValue *fm_numbers_choose(FmDraft *draft, const FmParameter *parameter, const FmPassed *passed,
                           FmWitness witness);

/* A control over `choices`, of which the first is the usual; a constant where that is all. */
FmValue *fm_numbers_control(FmDraft *draft, FmForm form, const char *type, const GPtrArray *choices,
                            FmWitness witness);

/* The enumerator of a status that means success, or NULL. */
const char *fm_numbers_success(const FmCatalog *catalog, const FmType *type);

/* What a good result of a function passes, or NULL. */
char *fm_numbers_test(const FmCatalog *catalog, const FmApiFunction *function);
