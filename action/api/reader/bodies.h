/* Reads the library's function bodies: calls, uses of parameters, and what is returned. */
#pragma once

#include "api/reader/facts.h"

/* Adds the definitions in a translation unit that are not known yet. */
void fm_bodies_read(FmFacts *facts, const FmParsed *parsed, FmLanguage language);
