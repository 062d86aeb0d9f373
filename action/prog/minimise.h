/* Finds the fewest calls and options that a crash needs, and makes a straight prog of them. */
#pragma once

#include "prog/prog.h"
#include "prog/trailer.h"

/* Sets `holds[i]` for each of `count` trailers under which the input still does what it did. */
typedef void FmMinimiseTest(const FmTrailer *trailers, guint count, bool *holds, void *data);

/*
 * Makes `trailer` name its calls, and then drops each call and resets each byte that it can do
 * without. All single steps are tested together; they are then tried all at once, and else in turn.
 * `prog` is NULL for the trailer of a program.
 */
void fm_minimise_trailer(const FmProg *prog, FmTrailer *trailer, FmMinimiseTest *test, void *data);

/* What `prog` does under a trailer: with no blocks, no choices, and constants for its controls. */
FmProg *fm_minimise_straighten(const FmProg *prog, const FmTrailer *trailer);
