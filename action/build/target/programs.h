/* Makes a harness of a program that reads input, with the command lines that it may be run by. */
#pragma once

#include "build/internal.h"

/* NULL where `unit` has no main, or its program reads nothing. */
FmHarness *fm_programs_harness(const FmBuild *build, const FmUnit *unit, const char *name);
