/* Turns a trace into a plan: the library's units and symbols, the programs, and what they link. */
#pragma once

#include "build/project/plan.h"
#include "build/project/trace.h"
#include "build/target/objects.h"

/*
 * Compiles the units that may be the library's, and goes by their symbols. One that does not
 * compile is left out with a warning, and its complaint goes to `log`; if that leaves nothing, it
 * is FM_ERROR_BUILD.
 */
bool fm_library_learn(FmPlan *plan, FmTrace *trace, const FmLayout *layout, FmObjects *objects,
                      GString *log, FmDeadline deadline, GError **error);
