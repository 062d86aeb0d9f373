/* Tries small changes of new corpus files in turn, which random mutation would take long to meet.
 */
#pragma once

#include "campaign/fuzz_target.h"

/* Walks the files that reached new edges since the last call, for up to `seconds`. */
void fm_walk_pioneers(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);
