/* Tells a format-string bug from other crashes inside printf and its relatives. */
#pragma once

#include "triage/code.h"

/*
 * The index of the frame that passed text from the input as a format, or -1. Where the project
 * wraps vprintf in a function of its own, that is the wrapper's caller.
 */
int fm_format_culprit(const FmCrash *crash, FmCode *code, GBytes *input);
