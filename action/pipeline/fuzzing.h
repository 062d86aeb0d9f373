/* Runs the campaign, with all that goes on beside it, until what follows needs the time left. */
#pragma once

#include "pipeline/session.h"

/*
 * Returns early enough before `end` for triage, comparison and patches. `reserve(data)` gives the
 * seconds that the caller needs on top.
 */
bool fm_fuzzing_run(FmSession *session, FmDeadline end, double (*reserve)(void *data), void *data,
                    GError **error);

/* Tries harnesses for what is not reached yet, adds the winners, and says how many there are. */
guint fm_fuzzing_extend(FmSession *session, FmDeadline deadline);

/* The executions of all harnesses so far. */
gint64 fm_fuzzing_executions(FmSession *session);
