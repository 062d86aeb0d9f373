/* Tests a finding for misuse, records what that shows, and mends the harness. */
#include "base/log.h"
#include "harness/generator.h"
#include "harness/misuse/misuse.h"
#include "oracle/verdict.h"
#include "prog/print.h"
#include "triage/kind.h"

enum {
    SAMPLES = 16
};

/*
 * The harness of that name as it is now, which may be newer than the finding's, mended. One that is
 * beyond that is retired only if most inputs crash it, since a rare crash costs little.
 */
static FmHarness *mend(FmGenerator *generator, const FmHarness *accused, FmMisuse misuse,
                       FmDeadline deadline)
{
    g_autoptr(FmHarness) current = fm_generator_harness(generator, accused->name);
    if (!current || current->retired || misuse.mend == FM_MEND_NONE)
        return NULL;
    bool is_same = g_strcmp0(current->source, accused->source) == 0;
    g_autoptr(FmProg) prog = fm_prog_of(current);
    g_autoptr(FmProg) old = fm_prog_of(accused);
    bool is_mended = prog && old && g_strcmp0(prog->key, old->key) == 0 &&
                     fm_mend_apply(prog, misuse.mend, misuse.op, misuse.reason);
    g_autoptr(FmHarness) result = is_mended ? fm_print_harness(prog, NULL) : NULL;
    g_autoptr(GError) refusal = NULL;
    if (result)
        fm_target_free(
            fm_build_target(generator->build, result, FM_VARIANT_REPLAY, deadline, &refusal));
    if (refusal || (result && g_str_equal(result->source, current->source)) ||
        (!result && (misuse.calls != FM_CALLS_MISUSED || !is_same || !misuse.is_usual)))
        return NULL;
    if (!result) {
        result = g_steal_pointer(&current);
        result->retired = g_strdup(misuse.reason);
    }
    g_autoptr(GError) error = NULL;
    if (!fm_generator_keep(generator, result, NULL, NULL, &error))
        fm_log_warn("the repaired harness %s was not saved: %s", result->name, error->message);
    return g_steal_pointer(&result);
}

/* A finding keeps only the blocks that it needs, so that a change to another function cannot stop
 * its replay. */
static void narrow(FmFinding *finding, FmExperiment *experiment, const FmTrailer *needed)
{
    g_autoptr(FmProg) prog = fm_prog_of(&finding->harness);
    guint dropped = 0;
    for (guint i = 0; prog && i < prog->blocks->len; i++) {
        bool is_needed = false;
        for (guint at = 0; at < needed->call_count; at++)
            is_needed |= fm_trailer_block(&needed->calls[at], prog->blocks->len) == i;
        FmOp *block = prog->blocks->pdata[i];
        dropped += !is_needed && block->body->len > 0;
        if (!is_needed)
            g_ptr_array_set_size(block->body, 0);
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, finding->input);
    bool persists = false;
    if (dropped > 0)
        fm_experiment_run(experiment, prog, inputs, &persists);
    if (!persists)
        return;
    g_autoptr(FmHarness) harness = fm_print_harness(prog, NULL);
    harness->tracks_uninitialised = finding->harness.tracks_uninitialised;
    fm_record_assign(&fm_harness_type, &finding->harness, harness);
}

void fm_generator_review(FmGenerator *generator, FmFinding *finding, FmHarness **replacement,
                         FmDeadline deadline)
{
    g_autoptr(GPtrArray) samples =
        fm_generator_corpus(generator, finding->harness.name, SAMPLES / 2);
    const GPtrArray *seeds = generator->options->seeds;
    for (guint i = 0; i < seeds->len && samples->len < SAMPLES; i++)
        g_ptr_array_add(samples, g_bytes_ref(seeds->pdata[i]));
    g_mutex_lock(&generator->lock);
    const FmCatalog *catalog = generator->catalog;
    g_mutex_unlock(&generator->lock);
    FmExperiment experiment = {generator->build, &finding->harness, &finding->crash, finding->input,
                               deadline};
    FmMisuse misuse = fm_misuse_judge(catalog, &experiment, samples, &finding->evidence);
    *replacement = mend(generator, &finding->harness, misuse, deadline);
    if (misuse.calls == FM_CALLS_SOUND && !finding->crash.sampled &&
        fm_verdict_accuses(fm_kind_harm(&finding->crash)))
        narrow(finding, &experiment, &misuse.needed);
}
