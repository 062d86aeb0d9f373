/* One run of an engine on one core. */
#pragma once

#include "campaign/fuzz_target.h"

typedef struct {
    FmEngineKind engine;
    double seconds;
    bool long_inputs;    /* well beyond the longest in the corpus */
    bool is_focused;     /* starts from the files that come nearest to the changed lines alone */
    bool is_thrifty;     /* sets slow files aside, and refuses large allocations */
    bool compare_values; /* for finding bugs where coverage no longer grows */
    /* Told every so often of the executions since it was last; returns whether to go on. */
    bool (*tick)(gint64 executions, void *data);
    void *data;
} FmSlice;

typedef struct {
    FmGain gain;
    guint64 executions;
    guint64 failures;
    double seconds;
    double cpu_seconds;
    bool engine_failed; /* the error is the engine's, and the other may do better */
} FmSliceResult;

bool fm_slice_run(FmFuzzTarget *fuzz_target, const FmSlice *slice, FmSliceResult *result,
                  FmDeadline deadline, GError **error);
