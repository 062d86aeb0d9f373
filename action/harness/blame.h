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
} FmBlame;

/*
 * `plan` is that of the experiment's harness, or NULL for one that a model wrote. `samples` are
 * ordinary inputs (GBytes). An experiment that time cuts short leaves the fault unclear. Any thread
 * may call.
 */
FmBlame fm_blame_judge(const FmCatalog *catalog, const FmCallPlan *plan, FmExperiment *experiment,
                       const GPtrArray *samples);
