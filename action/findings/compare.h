/* Says of each open finding whether a change introduced it, and in which commit. */
#pragma once

#include "builder/build.h"
#include "repo/repo.h"
#include "store/store.h"

typedef struct {
    FmRepo *repo;
    const char *base;
    const FmSandbox *sandbox;
    const FmBuildOptions *build; /* as for the head; the base is built below its `work` */
    double build_timeout;
} FmCompareOptions;

/*
 * Sets `introduced` of the store's open findings, building the base only if there is one. That
 * build is outside the time box: its seconds are added to `*build_seconds`, and bisection may go on
 * for as long past `deadline`.
 */
bool fm_compare_with_base(FmStore *store, const FmCompareOptions *options, FmDeadline deadline,
                          double *build_seconds, GError **error);
