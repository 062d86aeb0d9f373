/* Triages one batch of suspect inputs under one harness, spending little time on slow ones. */
#pragma once

#include "findings/book.h"

/* What became of an input. */
typedef enum {
    FM_INTAKE_NOT_RUN,
    FM_INTAKE_CLEAN,
    FM_INTAKE_FILED,
    FM_INTAKE_SLOW, /* there was no time to see whether it passes the limit */
} FmIntake;

/* Sets `fates`, which has room for each of `inputs` and starts as FM_INTAKE_NOT_RUN. */
bool fm_intake_batch(FmBook *book, const FmHarness *harness, const GPtrArray *inputs,
                     FmIntake *fates, FmDeadline deadline, GError **error);
