/* Tells whether a patch keeps to the product's code and leaves the means of detection alone. */
#pragma once

#include "patch/change.h"
#include "record/harness.h"

/* A sentence on what is wrong with `change`, or NULL. `harness` is the finding's. */
char *fm_scope_objection(const FmChange *change, const FmProject *project,
                         const FmHarness *harness);
