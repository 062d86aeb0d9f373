/* Makes a usage of the calls that a test was seen to make, whatever macros and helpers hid them. */
#pragma once

#include "record/api.h"

/* `calls` is what harness/assets/capture.c wrote. NULL where it holds none. */
FmApiUsage *fm_traces_read(const FmApi *api, const FmUnit *unit, GBytes *calls);
