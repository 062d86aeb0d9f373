/* Runs candidates briefly, and picks those that reach code which depends on their input. */
#pragma once

#include "harness/batch.h"

typedef struct {
    FmBuild *build;
    const FmCatalog *catalog;
    const GPtrArray *seeds; /* GBytes, the most promising first */
    const char *dictionary;
    int jobs;
} FmTrialsOptions;

/*
 * Fills in the results of each FmEntrant. Those that are not new come with their corpus,
 * and only set the bar for the others. One that crashes on nearly every input has no problem, no
 * edges and some crashes.
 */
void fm_trial_hold(const FmTrialsOptions *options, const GPtrArray *candidates,
                   FmDeadline deadline);

/* The same for one harness from elsewhere, whose results go to `result`. */
bool fm_trial_hold_alone(const FmTrialsOptions *options, const FmHarness *harness,
                         FmEntrant *result, FmDeadline deadline, GError **error);
