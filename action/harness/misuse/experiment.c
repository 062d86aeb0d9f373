#include "harness/misuse/experiment.h"

#include "base/error.h"
#include "prog/print.h"
#include "triage/triage.h"

static const double INPUT_SECONDS = 3;

/* An access that misses its buffer is reported by what it happens to hit, so the place decides. */
static bool is_same(const FmCrash *crash, const FmCrash *other)
{
    const FmFrame *site = fm_crash_site(crash), *other_site = fm_crash_site(other);
    if (g_strcmp0(crash->id, other->id) == 0)
        return true;
    if (!site || !other_site || crash->recovered != other->recovered)
        return false;
    if (g_str_equal(crash->type, "stack-overflow") || site->owner == FM_OWNER_HARNESS)
        return g_str_equal(crash->type, other->type);
    return site->line == other_site->line && g_strcmp0(site->path, other_site->path) == 0;
}

FmOutcomes fm_experiment_run(FmExperiment *experiment, const FmProg *prog, const GPtrArray *inputs,
                             bool *same)
{
    FmOutcomes outcomes = {0};
    if (inputs->len == 0)
        return outcomes;
    g_autoptr(FmHarness) changed = prog ? fm_print_harness(prog, NULL) : NULL;
    if (changed)
        changed->tracks_uninitialised = experiment->harness->tracks_uninitialised;
    g_autoptr(GError) error = NULL;
    g_autoptr(FmTarget) target =
        fm_build_target(experiment->build, changed ? changed : experiment->harness,
                        FM_VARIANT_REPLAY, experiment->deadline, &error);
    g_autoptr(GPtrArray) results =
        target ? fm_triage_examine(target, inputs, INPUT_SECONDS, experiment->deadline, NULL)
               : NULL;
    for (guint i = 0; results && i < results->len; i++) {
        const FmExamined *result = results->pdata[i];
        bool matches = false;
        FM_EACH(const FmCrash, crash, result->crashes)
            matches |= is_same(experiment->crash, crash);
        if (same)
            same[i] = matches;
        outcomes.same += matches;
        outcomes.ran += result->end != FM_REPLAY_NOT_RUN;
        outcomes.clean += result->end == FM_REPLAY_CLEAN ||
                          (result->crash && result->crash->recovered && !matches);
    }
    /* A change that the compiler refuses shows nothing, now or in a later run. */
    if (g_error_matches(error, FM_ERROR, FM_ERROR_BUILD) && changed)
        return (FmOutcomes){.same = inputs->len, .ran = inputs->len};
    experiment->is_cut_short |= outcomes.ran < inputs->len;
    return outcomes;
}

bool fm_experiment_persists(FmExperiment *experiment, const FmProg *prog)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_ref(experiment->input));
    return fm_experiment_run(experiment, prog, inputs, NULL).same > 0;
}

void fm_experiment_test_trailers(const FmTrailer *trailers, guint count, bool *holds, void *data)
{
    FmExperiment *experiment = data;
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(inputs, fm_trailer_write(experiment->input, &trailers[i]));
    fm_experiment_run(experiment, NULL, inputs, holds);
}
