/* Chooses the arguments that are memory: the input in each of its forms, and room for output. */
#pragma once

#include "learn/draft.h"

/* The fields of a struct through which bytes come in and go out. */
typedef struct {
    const FmParameter *in, *in_size;
    const FmParameter *out, *out_size; /* NULL for a plain span */
} FmMemoryWindow;

/* For a role from FM_ARG_BYTES to FM_ARG_VALUE_OUT, but a reader. NULL where there is none fit. */
FmValue *fm_memory_choose(FmDraft *draft, FmRequest *request, int position, const GPtrArray *earlier);

/* An empty one for NULL, or for a struct that has no such fields. */
FmMemoryWindow fm_memory_window(const FmDefinition *definition);

/* Sets the window's input, or its output. */
void fm_memory_attach(FmDraft *draft, const FmMemoryWindow *window, int object, FmPiece piece);
void fm_memory_attach_output(FmDraft *draft, const FmMemoryWindow *window, int object);

/* Zeroed memory for one object of a type, given as a pointer to it or as itself. */
FmValue *fm_memory_zeroed(const FmType *type);

FmValue *fm_memory_null(const FmParameter *parameter, FmWitness witness);
