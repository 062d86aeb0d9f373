/* Gives a winner its blocks, once it has been seen to work. */
#pragma once

#include "harness/generator.h"

/* Adds, compiles and screens the blocks that it lacks. Returns its new harness, or NULL for no
 * change. */
FmHarness *fm_widen(FmGenerator *generator, FmEntrant *entrant, FmDeadline deadline);
