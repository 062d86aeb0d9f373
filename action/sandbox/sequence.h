/* Several inputs for one process, packed as one input (see runtime/protocol.h). */
#pragma once

#include <glib.h>

/* How many inputs it holds; 0 for an ordinary input. */
guint fm_sequence_length(GBytes *input);

/* Its inputs (GBytes), in order. An ordinary input gives itself. */
GPtrArray *fm_sequence_split(GBytes *input);

/* The sequence of `inputs` from the one at `first` on. */
GBytes *fm_sequence_join(const GPtrArray *inputs, guint first);

/* The inputs that stand in `bytes` from `start` on, each behind its size as a uint32_t. */
GPtrArray *fm_sequence_read(GBytes *bytes, gsize start);
