/* Builds a project in one way, and learns a plan from what that ran. */
#pragma once

#include "build/internal.h"

typedef enum {
    FM_TRY_BUILT,
    FM_TRY_EMPTY,  /* it worked, and compiled nothing of the product */
    FM_TRY_FAILED, /* the log says why */
    FM_TRY_ERROR,  /* not the project's fault, and no other system would do better */
} FmTryResult;

typedef struct {
    FmBuild *build;
    const FmAttempt *attempt;
    GString *log; /* of this attempt */
    FmDeadline deadline;
} FmTry;

/* Replaces the build's plan. With `configured`, the folders stay as the last build left them. */
FmTryResult fm_try_run(const FmTry *try, bool configured, GError **error);
