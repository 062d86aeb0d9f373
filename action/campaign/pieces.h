/* Checks that a library which takes its input in pieces does not mind where it is cut. */
#pragma once

#include "campaign/fuzz_target.h"

/* For about `seconds`, replays corpus files whole and cut in two. For one thread at a time. */
void fm_pieces_sweep(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);
