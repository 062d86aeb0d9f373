/* The strings and byte arrays of C and C++ source, as inputs. */
#pragma once

#include "seeds/constants.h"

/*
 * GBytes in the order of the source, with adjacent literals joined and macros for strings expanded.
 * `constants` learns from the source first, so that a header read earlier serves later files.
 */
GPtrArray *fm_literals_read(FmConstants *constants, const char *source, gsize size);

/* Whether text reads as words for people, such as a test's message, and not as data. */
bool fm_literal_is_message(GBytes *literal);
