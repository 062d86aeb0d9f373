/* Chooses the arguments of a call that need no other call to make them. */
#pragma once

#include "learn/draft.h"

FmValue *fm_arguments_null(FmDraft *draft, const FmRequest *request, int position);

/* What an earlier call of the same caller gave, such as a length or a filled buffer. */
FmValue *fm_arguments_earlier(FmDraft *draft, const FmRequest *request, const FmPassed *passed,
                              const FmType *type);

/* For any parameter but an object. NULL, with a problem in the draft, where there is none. */
FmValue *fm_arguments_choose(FmDraft *draft, FmRequest *request, int position);

/* A further argument of a variadic function has only its caller to go by. */
FmValue *fm_arguments_further(FmDraft *draft, FmRequest *request, int position);

/* The defaults of C++ are left to the library, unless they are the input, its length, or an enum.
 */
int fm_arguments_count(const FmRequest *request);
