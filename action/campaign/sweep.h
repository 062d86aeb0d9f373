/* Replays a corpus for the faults that the engines do not see. For one thread at a time. */
#pragma once

#include "campaign/fuzz_target.h"

/* For about `seconds`, replays new files for leaks, and inflated ones for exhausted stacks. */
void fm_sweep_corpus(FmFuzzTarget *fuzz_target, double seconds, bool inflate, FmDeadline deadline);

/* Likewise with MemorySanitizer, which also gets the latest patterns of the plain build, unless
 * that is unsound for the harness. */
void fm_sweep_uninitialised(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);

/* For about `seconds`, finds the new files that come near the changed lines, and cuts and inflates
 * them. */
void fm_sweep_change(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);
