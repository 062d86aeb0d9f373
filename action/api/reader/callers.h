/* Reads how the project's tests, examples and programs call its library. */
#pragma once

#include "api/reader/facts.h"

void fm_callers_read(FmFacts *facts, const FmParsed *parsed, bool is_test);

/* Appends FmParameter.examples for a slot, naming only the public `constants`. */
void fm_callers_examples(const FmSlotFacts *slot, GHashTable *constants, GPtrArray *examples);
