/* Turns a program that reads a file or standard input into a harness. */
#pragma once

#include "record/harness.h"

/* NULL unless `code`, the text of `unit` without comments, has a main that plainly does so. */
FmHarness *fm_program_harness(const FmUnit *unit, const char *code, const char *name);
