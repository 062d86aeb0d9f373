/* Decides what each compiled unit is for, and whether a build gave us the project's library. */
#pragma once

#include "build/project/layout.h"
#include "build/project/plan.h"
#include "build/project/trace.h"

/*
 * Gives each unit of the trace its path and role, and forgets those whose source is gone. Returns
 * whether the build made a library of the project's own.
 */
bool fm_roles_assign(FmTrace *trace, FmPlan *plan, const FmLayout *layout);

/* Whether a source is worth compiling to see if it defines a harness's entry point. */
bool fm_roles_may_be_harness(const FmPlan *plan, const FmLayout *layout, const char *file);

typedef struct {
    guint wanted;            /* units of the product, as against tests and examples */
    guint failed;            /* those of them that did not compile */
    guint failed_in_library; /* and were no program's own, as far as can be told */
    guint in_library;        /* those that went into a library */
    guint stranded;          /* those that went into nothing, the failed among them */
    guint deferred;
} FmRoleTally;

FmRoleTally fm_roles_tally(const FmTrace *trace);

/* Adds the sources of a folder with no build system, as if it had one. */
bool fm_roles_add_bare(FmTrace *trace, const FmPlan *plan, const FmLayout *layout, GError **error);
