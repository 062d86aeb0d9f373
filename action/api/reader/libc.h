/* What the C library's functions do with their arguments. */
#pragma once

#include "record/api.h"

typedef struct {
    const char *names; /* between spaces */
    int uses[4];       /* FmUse bits of the first arguments */
    bool allocates;
    bool reaches_outside;
    bool leaves; /* does not return */
} FmLibcFunction;

/* NULL for a function that tells us nothing. */
const FmLibcFunction *fm_libc_find(const char *name);
