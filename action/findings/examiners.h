/* The examiners of one build: one for each harness that is asked for, made once. */
#pragma once

#include "build/build.h"
#include "state/store/store.h"
#include "triage/triage.h"

typedef struct FmExaminers FmExaminers;

/* Borrows `build`. Any thread may call. */
FmExaminers *fm_examiners_new(FmBuild *build);
void fm_examiners_free(FmExaminers *examiners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmExaminers, fm_examiners_free)

/* Lives as long as `examiners`. Errors are those of fm_build_target. */
FmExaminer *fm_examiners_get(FmExaminers *examiners, const FmHarness *harness, FmDeadline deadline,
                             GError **error);

/* Whether two harnesses read the same bytes in the same way. */
bool fm_examiners_same_harness(const FmHarness *harness, const FmHarness *other);

/*
 * A finding is replayed under the harness that found it. A harness's own bug is fixed by changing
 * the harness, so that takes today's; NULL where it was retired. `store` may be NULL.
 */
FmHarness *fm_examiners_harness_for(const FmFinding *finding, FmBuild *build, FmStore *store);
