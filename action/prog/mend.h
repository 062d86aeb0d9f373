/* Changes to a prog that end a misuse of the API. */
#pragma once

#include "prog/prog.h"

typedef enum {
    FM_MEND_NONE,
    FM_MEND_DROP_CALL,       /* or retire the harness, where it cannot do without that call */
    FM_MEND_DROP_DESTRUCTOR, /* what the call gave was not ours to free */
    FM_MEND_TERMINATE,       /* put a NUL after the input */
    FM_MEND_LENGTHEN,        /* pass no short input */
    FM_MEND_FIX_CONTROLS,    /* give the call its usual arguments alone, or else drop it */
} FmMend;

/*
 * Mends the op with this id, or all for 0. `reason` is kept for a block that is taken out. Returns
 * false where the prog is beyond that.
 */
bool fm_mend_apply(FmProg *prog, FmMend mend, int id, const char *reason);
