/* Very large inputs, to replay beside fuzzing: in a corpus they would slow every engine down. */
#pragma once

#include <glib.h>

/*
 * `count` GBytes of up to 4 MiB, made by nesting, chaining or repeating parts of the GBytes in
 * `corpus`. They find stack exhaustion and overflowing counters. Another `seed` gives others.
 */
GPtrArray *fm_seeds_inflate(const GPtrArray *corpus, guint count, guint32 seed);
