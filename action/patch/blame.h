/* Tells the failures of a patched build that are the patch's fault from the project's other bugs.
 */
#pragma once

#include "patch/trial.h"

typedef struct {
    guint replayed;
    guint excused;   /* inputs that ran into another bug */
    char *complaint; /* how the first input that the patch must answer for fails, or NULL */
} FmBlame;

void fm_blame_clear(FmBlame *blame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FmBlame, fm_blame_clear)

/* Replays `inputs` (GBytes) in the patched build, adding to `blame`, until it has a complaint. */
bool fm_blame_replay(FmTrial *trial, const GPtrArray *inputs, bool leaks, FmBlame *blame,
                     FmDeadline deadline, GError **error);
