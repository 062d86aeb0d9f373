/* One candidate on its way through the checks. */
#pragma once

#include "patch/change.h"
#include "patch/check/baseline.h"

/* In the order in which they run, which is that of their cost. */
typedef enum {
    FM_STEP_SCOPE,
    FM_STEP_BUILDS,
    FM_STEP_REPRODUCER,
    FM_STEP_VARIANTS,
    FM_STEP_CORPUS,
    FM_STEP_BEHAVIOUR,
    FM_STEP_TESTS,
    FM_STEP_REFUZZ,
    FM_STEP_COUNT,
} FmTrialStep;

typedef struct {
    FmBaseline *baseline;
    FmChange *change;
    FmPatch *patch;
    char *folder;     /* removed with the trial */
    FmBuild *build;   /* NULL until fm_trial_build succeeds, as are the next two */
    FmTarget *target; /* FM_VARIANT_REPLAY */
    FmExaminer *examiner;
} FmTrial;

/* A patch whose checks are all pending. */
FmPatch *fm_trial_patch_new(const FmChange *change, FmAuthor author, const char *summary);

/* Takes `change` and `patch`, and borrows `baseline`. */
FmTrial *fm_trial_new(FmBaseline *baseline, FmChange *change, FmPatch *patch);
void fm_trial_free(FmTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmTrial, fm_trial_free)

bool fm_trial_build(FmTrial *trial, FmDeadline deadline, GError **error);

/* Runs the pending checks up to `last`, until one fails. Returns whether none has failed. */
bool fm_trial_run(FmTrial *trial, FmTrialStep last, FmDeadline deadline);

/* Whether a check of `patch` has passed. */
bool fm_trial_passed(const FmPatch *patch, FmTrialStep step);

/* Whether a checked patch may go on its finding: it stops the crash, and no check has failed. */
bool fm_trial_is_attachable(const FmPatch *patch);
