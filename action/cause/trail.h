/* Follows the value that led a crash out of its buffer back to where it came from. */
#pragma once

#include "triage/code.h"

/*
 * FmFrame for each statement that sets or passes it, the nearest to the crash first. `names`, which
 * may be NULL, gets what each calls the value, as far back as that is still the very same number.
 */
GPtrArray *fm_trail_follow(const FmCrash *crash, FmCode *code, GPtrArray *names, bool *is_compared);
