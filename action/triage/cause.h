/* Tells whether crashes at two statements have one cause, so that one edit cures both. */
#pragma once

#include "triage/code.h"

/* Sets `cause`, `buffer`, `bounds` and `block` of a crash that has its site. */
void fm_cause_describe(FmCrash *crash, FmCode *code);

/* Pure, for two crashes that were described. */
bool fm_cause_is_shared(const FmCrash *crash, const FmCrash *other);
