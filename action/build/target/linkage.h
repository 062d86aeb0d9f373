/* Works out what a project's library must be linked with, and whether it is whole. */
#pragma once

#include "build/project/plan.h"
#include "build/project/trace.h"
#include "build/target/objects.h"

/*
 * Fills in the plan's `link_flags` from the trace, and tries them. What stays undefined is looked
 * for in the machine's libraries. Failing that the plan `is_partial`, and `log` gets the linker's
 * words.
 */
void fm_linkage_learn(FmPlan *plan, const FmTrace *trace, const FmLayout *layout,
                      FmObjects *objects, GString *log, FmDeadline deadline);
