/* Tries small changes of new corpus files in turn, which random mutation would take long to meet.
 */
#pragma once

#include "campaign/fuzz_target.h"

/* Walks files that reached new edges for up to `seconds`, and returns how long it took. */
double fm_walk_pioneers(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);
