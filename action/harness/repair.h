/* Changes to a plan that end a misuse of the API. */
#pragma once

#include "harness/plan.h"

typedef enum {
    FM_REPAIR_NONE,
    FM_REPAIR_DROP_CALL,    /* or retire the harness, where it cannot do without that call */
    FM_REPAIR_DROP_RELEASE, /* what the call gave was not ours to free */
    FM_REPAIR_TERMINATE,    /* put a NUL after the input */
    FM_REPAIR_LENGTHEN,     /* pass no short input */
    FM_REPAIR_FIX_OPTIONS,  /* give the call its usual arguments alone */
} FmRepair;

/* The step of `plan` that makes the same call as `step`, which may be of another plan, or NULL. */
FmStep *fm_repair_find(const FmCallPlan *plan, const FmStep *step);

/* Repairs the call that `step` stands for. Returns false where the harness is beyond repair. */
bool fm_repair_apply(FmCallPlan *plan, FmRepair repair, const FmStep *step);

/* Gives every call its usual arguments alone. Returns whether that changed any. */
bool fm_repair_fix_all_options(FmCallPlan *plan);
