/* Finds the earlier inputs of its process that a failure needs. */
#pragma once

#include "fuzz/stage.h"

/*
 * What triage should replay (GBytes) for each of `failures`, under the FM_VARIANT_REPLAY `target`:
 * its input where that fails alone, or else a short end of its history that does. Where neither
 * does, a crash becomes a sequence of one, which tells triage that an engine saw it. `target` may
 * be NULL.
 */
GPtrArray *fm_history_choose(const FmTarget *target, const GPtrArray *failures,
                             FmDeadline deadline);
