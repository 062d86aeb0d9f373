/* Tells a harness's misuse of the API from a bug in the library. */
#pragma once

#include "harness/catalog.h"
#include "harness/experiment.h"
#include "harness/repair.h"

typedef enum {
    FM_FAULT_THEIRS,
    FM_FAULT_UNCLEAR,
    FM_FAULT_OURS,
} FmFault;

typedef struct {
    FmFault fault;
    const char *reason; /* a sentence, unless the fault is theirs */
    FmRepair repair;
    const FmStep *step; /* of the plan that was judged, or NULL */
    bool is_usual;      /* most inputs meet it, so the harness is of little use as it is */
} FmBlame;

/*
 * `plan` is that of the experiment's harness, or NULL for one that a model wrote. `samples` are
 * ordinary inputs (GBytes). An experiment that time cuts short leaves the fault unclear. Any thread
 * may call.
 */
FmBlame fm_blame_judge(const FmCatalog *catalog, const FmCallPlan *plan, FmExperiment *experiment,
                       const GPtrArray *samples);

/* What the comments of the calls that lead to a crash say of their preconditions, or NULL. */
char *fm_blame_comment(const FmCatalog *catalog, const FmCallPlan *plan, const FmCrash *crash);
