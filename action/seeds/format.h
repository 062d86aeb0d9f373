/* The formats that we know: each has dictionaries/NAME.dict and assets/NAME.samples. */
#pragma once

#include <glib.h>

/* The name of the format whose files have this ending (without its dot), or NULL. */
const char *fm_format_of_ending(const char *ending);

/* The name of the format that `input` starts like, or NULL. */
const char *fm_format_of_input(GBytes *input);
