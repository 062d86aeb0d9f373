/* Triages one batch of suspect inputs under one harness, spending little time on slow ones. */
#pragma once

#include "findings/findings.h"

/* What became of an input. */
typedef enum {
    FM_QUEUE_NOT_RUN,
    FM_QUEUE_CLEAN,
    FM_QUEUE_FILED,
    FM_QUEUE_SLOW, /* there was no time to see whether it passes the limit */
} FmQueued;

/* Sets `fates`, which has room for each of `inputs` and starts as FM_QUEUE_NOT_RUN. */
bool fm_queue_batch(FmFindings *tracked, const FmHarness *harness, const GPtrArray *inputs,
                    FmQueued *fates, FmDeadline deadline, GError **error);
