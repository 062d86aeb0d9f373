/* Spreads independent pieces of work over threads. */
#pragma once

#include <glib.h>

/* Calls `work(item, data)` for each item, started in order, `jobs` at a time, and waits for all. */
void fm_parallel_each(const GPtrArray *items, int jobs, GFunc work, gpointer data);
