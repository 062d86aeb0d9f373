/* Finds the flags with which code that was written for an older compiler still compiles. */
#pragma once

#include "record/project.h"

/*
 * Changes `flags`, which follow all others, so that they may cure the compiler's `complaints`: it
 * includes a standard header, or else tries the next standard. False when nothing is left to try.
 */
bool fm_compat_try_next(GPtrArray *flags, FmLanguage language, const char *complaints);

/* Adds the header that a project's stand-ins for system headers ask for. False if none is new. */
bool fm_compat_include_first(GPtrArray *flags, const char *complaints);
