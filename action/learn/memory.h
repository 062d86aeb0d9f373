/* Chooses the arguments that are memory: the input in each of its forms, and room for output. */
#pragma once

#include "learn/draft.h"
#include "learn/window.h"

/* For a role from FM_ARG_BYTES to FM_ARG_VALUE_OUT, but a reader. NULL where there is none fit. */
FmValue *fm_memory_choose(FmDraft *draft, FmRequest *request, int position,
                          const GPtrArray *earlier);

/* Sets the window's input, or its output. */
void fm_memory_attach(FmDraft *draft, const FmWindow *window, int object, FmPiece piece);
void fm_memory_attach_output(FmDraft *draft, const FmWindow *window, int object);

/* Zeroed memory for one object of a type, given as a pointer to it or as itself. */
FmValue *fm_memory_zeroed(const FmType *type);

FmValue *fm_memory_null(const FmParameter *parameter, FmWitness witness);
