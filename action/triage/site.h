/* Chooses the frame of a crash that is held responsible. */
#pragma once

#include "triage/code.h"

/*
 * The index of the innermost frame outside the system, or of its caller where it is a helper that
 * cannot be at fault. For a recursion, a frame of the function at its heart. 0 where there is none.
 */
int fm_site_choose(const FmCrash *crash, FmCode *code);

/* The same for any stack and a kind of helper as kinds.ini names it, or NULL. -1 for no frame. */
int fm_site_past_helpers(const GPtrArray *stack, const char *helper, FmCode *code);

/* The names of the functions that a recursion goes through, innermost first. May be empty. */
GPtrArray *fm_site_cycle(const GPtrArray *stack);

/* Whether one of those functions speaks of its depth, and so may have a limit for it. */
bool fm_site_counts_depth(const GPtrArray *stack, FmCode *code);

/*
 * Fills `stack` from the last of `samples` (stacks of a long-running input), starting at the
 * innermost function that all have in common. That is where the loop is.
 */
void fm_site_common_stack(const GPtrArray *samples, GPtrArray *stack);

bool fm_site_stack_has(const GPtrArray *stack, const char *function);
