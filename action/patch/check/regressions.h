/* Tells the failures of a patched build that are the patch's fault from the project's other bugs.
 */
#pragma once

#include "patch/check/trial.h"

typedef struct {
    guint replayed;
    guint excused;   /* inputs that ran into another bug */
    char *complaint; /* how the first input that the patch must answer for fails, or NULL */
} FmRegressions;

void fm_regressions_clear(FmRegressions *blame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FmRegressions, fm_regressions_clear)

/* Replays `inputs` (GBytes) in the patched build, adding to `blame`, until it has a complaint. */
bool fm_regressions_replay(FmTrial *trial, const GPtrArray *inputs, bool leaks,
                           FmRegressions *blame, FmDeadline deadline, GError **error);
