/* Tells from two versions of the source whether the faulty code itself is a change's work. */
#pragma once

#include "triage/code.h"

/*
 * True only where it is plain: the statement that failed or freed is new, or a bound or a
 * declaration that it relied on is gone. A change that only opens a new way to old code is not
 * that. `then_paths` are the sources that `then` has.
 */
bool fm_authorship_is_own(const FmCrash *crash, FmCode *then, const GPtrArray *then_paths,
                          FmCode *now);
