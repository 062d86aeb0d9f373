/*
 * Tells whether an isolated target may run many inputs in one process (runtime/loop.h), by
 * comparing that with a process for each.
 */
#pragma once

#include "fuzz/stage.h"

/* Whether each of `inputs` (GBytes) ends alike and reaches about as much in both ways. */
bool fm_loop_is_faithful(const FmTarget *target, const GPtrArray *inputs, FmDeadline deadline);

/* Removes the crashes (FmFailure) that a process of their own does not have. Returns how many. */
guint fm_loop_drop_unrepeated(const FmTarget *target, GPtrArray *failures, FmDeadline deadline);
