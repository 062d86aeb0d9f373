/* Plans one call: an argument for each parameter, and what becomes of what it gives. */
#pragma once

#include "harness/draft.h"

typedef struct {
    FmCallable *callable;
    FmStage stage;
    const FmObject *subject; /* what it is called on; NULL to make whatever it needs */
    const char *bytes;       /* for its way in, in place of the input; with `size` */
    const char *size;
    bool is_partial; /* more input follows */
    bool repeats;    /* it stands in a loop */

    /* Set by fm_call_add. */
    FmStep *step;
    const FmObject *product; /* the last object that it gives, or NULL */
    char space[32];          /* the memory that it fills with bytes, or empty */
} FmCall;

/*
 * Appends the call, after steps that make the objects that it needs, and goes on inside it. On
 * failure the caller rewinds the draft.
 */
bool fm_call_add(FmDraft *draft, FmCall *call);

/* The same, but leaves the draft as it was on failure. */
bool fm_call_try(FmDraft *draft, FmCall *call);
