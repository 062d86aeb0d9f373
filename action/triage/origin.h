/* Says whose a source file is, and which tracked file a generated one came from. */
#pragma once

#include "record/crash.h"
#include "sandbox/target.h"

typedef struct FmOrigins FmOrigins;

/* Borrows `target`. For one thread at a time. */
FmOrigins *fm_origins_new(const FmTarget *target);
void fm_origins_free(FmOrigins *origins);

/*
 * Returns whether `file`, as debug information names it, was compiled as part of the project. If
 * so, sets the frame's path, and moves its lines to the tracked source where there is one.
 */
bool fm_origins_place(FmOrigins *origins, const char *file, FmFrame *frame);
