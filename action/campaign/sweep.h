/* Replays a corpus for the faults that the engines do not see. For one thread at a time. */
#pragma once

#include "campaign/fuzz_target.h"

/* For about `seconds`, replays new files for leaks, and inflated ones for exhausted stacks. */
void fm_sweep_corpus(FmFuzzTarget *fuzz_target, double seconds, bool inflate, FmDeadline deadline);

/* Likewise with MemorySanitizer, unless that is unsound for the harness. */
void fm_sweep_uninitialised(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);

/* For about `seconds`, finds the new files that come near the changed lines, and cuts and inflates
 * them. */
void fm_sweep_change(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);

/*
 * For about `seconds`, changes each of the first bytes of the inputs that reached new edges, one at
 * a time. An engine stacks its changes, and so seldom spoils one field of a file that stays valid.
 */
void fm_sweep_bytes(FmFuzzTarget *fuzz_target, double seconds, FmDeadline deadline);
