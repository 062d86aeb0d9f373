/* Keeps the round trips that are meant to hold for any input. */
#pragma once

#include "harness/generator.h"

/* Saves each that is new and passes its trial, and appends its FmHarness to `harnesses`. */
void fm_oracles_add(FmGenerator *generator, GPtrArray *harnesses, FmDeadline deadline);
