/* Joins what callers do to the public API. */
#pragma once

#include "api/reader/callers.h"
#include "api/reader/headers.h"

/* Adds to the API the templates that FmRawUsage instantiate. */
void fm_usages_add_instances(FmHeaders *headers, const GPtrArray *usages);

/* Adds the usages of public functions, and from them each function's callers and examples. */
void fm_usages_join(FmHeaders *headers, const GPtrArray *usages);
