/* Turns a lead into a whole sequence of calls, from the first initialiser to the last free. */
#pragma once

#include "harness/leads.h"
#include "harness/plan.h"

/* NULL, with the reason in `*problem`, where no safe sequence is known. */
FmCallPlan *fm_planner_plan(FmCatalog *catalog, const FmProject *project, const FmLead *lead,
                            char **problem);

/* The #include lines of every header that compiles with a plan's own, or NULL if that is no more.
 */
GPtrArray *fm_planner_all_includes(const FmCatalog *catalog, const FmProject *project,
                                   const FmCallPlan *plan);

/* Whether every function that a plan calls is still declared as it was, and still allowed. */
bool fm_planner_fits(const FmCatalog *catalog, const FmCallPlan *plan);
