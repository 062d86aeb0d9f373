/* Marks the findings that another one's patch cures, and brings back those that outlive it. */
#pragma once

#include "patch/check/trial.h"

/* Whether the patch of `original` is worth trying on `finding`. `findings` holds both. */
bool fm_duplicate_is_possible(const FmFinding *finding, const FmFinding *original,
                              const GPtrArray *findings);

/* Whether the trial's patch cures `finding` too. Says nothing once the deadline has passed. */
bool fm_duplicate_is_cured(FmTrial *trial, const FmFinding *finding, FmDeadline deadline);

/* Makes `finding` a duplicate of the one with the id `original`, or for NULL its own again. */
void fm_duplicate_set(FmFinding *finding, const char *original);

/* Whether `finding` is an open duplicate of one that is closed or has lost its patch. */
bool fm_duplicate_has_outlived(const FmFinding *finding, const GPtrArray *findings);
