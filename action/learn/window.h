/* Finds the pointers and lengths by which a struct carries bytes. */
#pragma once

#include "record/api.h"

/* The fields of a struct through which bytes come in and go out. */
typedef struct {
    const FmParameter *in, *in_size;
    const FmParameter *out, *out_size; /* NULL for a plain span */
} FmWindow;

/* An empty one for NULL, or for a struct that has no such fields. */
FmWindow fm_window_find(const FmDefinition *definition);
