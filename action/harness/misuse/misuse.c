#include "harness/misuse/suspect.h"

#include <string.h>

#include "oracle/verdict.h"
#include "prog/minimise.h"
#include "prog/print.h"
#include "sandbox/sequence.h"
#include "triage/kind.h"

enum {
    LONGEST_QUOTE = 300,
    LONGEST_PROGRAM = 6000
};

/* The cheap ones first. The first to find the harness at fault decides. */
static FmQuestion *const questions[] = {
    fm_suspect_lifetime,     fm_suspect_memory, fm_suspect_input,   fm_suspect_comment,
    fm_suspect_precondition, fm_suspect_order,  fm_suspect_options, fm_suspect_set_up,
    fm_suspect_guesses,      fm_suspect_twin,
};

static FmSpot locate(const FmProg *prog, const GArray *lines, const GPtrArray *stack)
{
    FmSpot spot = {0};
    int depth = 0;
    FM_EACH(const FmFrame, frame, stack) {
        depth += frame->owner == FM_OWNER_PROJECT;
        if (frame->owner != FM_OWNER_HARNESS)
            continue;
        FmPrintedLine line = fm_print_locate(lines, frame->line);
        spot.depth = depth;
        spot.is_direct = depth == 0;
        if (line.op && !line.is_callback) {
            spot.op = fm_prog_find(prog, line.op);
            spot.is_destructor = line.is_destructor;
            break;
        }
        spot.helper = frame->function;
    }
    return spot;
}

static GPtrArray *ops_until(const FmProg *straight, FmSpot at)
{
    GPtrArray *ops = straight ? fm_prog_flatten(straight->ops) : g_ptr_array_new();
    guint end = ops->len;
    while (at.op && !at.is_destructor && end > 0 &&
           ((const FmOp *)ops->pdata[end - 1])->id != at.op->id)
        end--;
    g_ptr_array_set_size(ops, (int)(end ?: ops->len));
    return ops;
}

static FmMisuse ask_all(const FmSuspect *suspect)
{
    FmMisuse worst = {0};
    bool is_sequence = fm_sequence_length(suspect->experiment->input) > 1;
    for (size_t i = 0; i < G_N_ELEMENTS(questions) && worst.calls != FM_CALLS_MISUSED; i++) {
        if (!suspect->prog && questions[i] != fm_suspect_input)
            continue;
        FmMisuse misuse = questions[i](suspect);
        if (suspect->experiment->is_cut_short)
            return worst;
        if (misuse.calls > worst.calls ||
            (misuse.calls == worst.calls && misuse.mend && !worst.mend))
            worst = misuse;
        /* From here on, no answer could make the harness's case any worse. */
        if (questions[i] == fm_suspect_options && (worst.calls || is_sequence))
            break;
    }
    if (!worst.calls && is_sequence && suspect->prog &&
        (suspect->prog->options > FM_TRAILER_FIRST_OPTION || suspect->prog->blocks->len > 0))
        return fm_suspect_doubt(
            "It needs earlier inputs of the same process, whose arguments the harness guessed.",
            FM_MEND_NONE, NULL);
    return worst;
}

/*
 * A call that works until a block runs before it is not the one to change. Of the blocks that the
 * crash needs, the one to go is that which reaches the least code.
 */
static void blame_block(const FmSuspect *suspect, bool is_minimal, FmMisuse *misuse)
{
    const FmProg *prog = suspect->prog;
    guint count = suspect->trailer.call_count;
    if (!prog || !misuse->op || count == 0 || prog->blocks->len == 0 ||
        (fm_prog_block_of(prog, misuse->op) &&
         !(is_minimal && count > 1 && misuse->mend == FM_MEND_DROP_CALL)))
        return;
    int least = G_MAXINT;
    for (guint i = is_minimal ? 0 : count - 1; i < count; i++) {
        const FmOp *block =
            prog->blocks->pdata[fm_trailer_block(&suspect->trailer.calls[i], prog->blocks->len)];
        const FmCallable *callable = fm_catalog_find(suspect->catalog, block->signature);
        int reach = callable ? callable->reach : 0;
        if (reach <= least) {
            least = reach;
            misuse->op = block->id;
        }
    }
    misuse->mend = FM_MEND_DROP_CALL;
}

static void describe(const FmSuspect *suspect, FmEvidence *evidence)
{
    const FmOp *op = suspect->at.op;
    g_autoptr(GPtrArray) conditions =
        fm_suspect_conditions(op ? fm_catalog_find(suspect->catalog, op->signature) : NULL);
    g_autofree char *text = fm_strings_join(conditions, " ");
    g_autofree char *comment = *text ? fm_text_clip(text, LONGEST_QUOTE) : NULL;
    g_autofree char *calls = suspect->straight ? fm_print_calls(suspect->straight) : NULL;
    fm_text_set(&evidence->comment, comment);
    fm_text_set(&evidence->program, calls && strlen(calls) <= LONGEST_PROGRAM ? calls : NULL);
    fm_text_set(&evidence->witness, op && op->phase != FM_PHASE_BLOCK ? op->place : NULL);
}

FmMisuse fm_misuse_judge(const FmCatalog *catalog, FmExperiment *experiment,
                         const GPtrArray *samples, FmEvidence *evidence)
{
    const FmCrash *crash = experiment->crash;
    const FmHarness *harness = experiment->harness;
    g_autoptr(FmProg) prog = fm_prog_of(harness);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(FmPrintedLine));
    g_autoptr(FmHarness) printed = prog ? fm_print_harness(prog, lines) : NULL;
    /* The lines of a harness that another release printed say nothing to this one. */
    if (harness->origin == FM_ORIGIN_GENERATED &&
        !(printed && g_str_equal(printed->source, harness->source))) {
        if (evidence->calls == FM_CALLS_UNTESTED) {
            evidence->calls = FM_CALLS_GUESSED;
            fm_text_set(&evidence->calls_reason,
                        "An earlier release wrote its harness, whose calls were never tested.");
        }
        return (FmMisuse){evidence->calls};
    }
    FmMisuse advice = {0}, misuse = {0};
    FmSuspect suspect = {catalog,
                         prog,
                         experiment,
                         crash,
                         samples,
                         locate(prog, lines, crash->stack),
                         locate(prog, lines, crash->allocation),
                         locate(prog, lines, crash->release),
                         fm_trailer_read(experiment->input),
                         .advice = &advice};
    bool accuses = fm_verdict_accuses(fm_kind_harm(crash));
    if (prog && accuses && fm_sequence_length(experiment->input) <= 1)
        fm_minimise_trailer(prog, &suspect.trailer, fm_experiment_test_trailers, experiment);
    g_autoptr(FmProg) straight = suspect.straight =
        prog ? fm_minimise_straighten(prog, &suspect.trailer) : NULL;
    g_autoptr(GPtrArray) earlier = ops_until(straight, suspect.at);
    suspect.earlier = earlier;
    if (prog && fm_suspect_is(&suspect, "memory-leak"))
        misuse = fm_suspect_leak(&suspect);
    else if (accuses)
        misuse = ask_all(&suspect);
    else if (prog && suspect.at.op && suspect.at.op->phase == FM_PHASE_BLOCK &&
             fm_suspect_is(&suspect, "timeout out-of-memory allocation-*"))
        misuse = fm_suspect_doubt("It comes from a further call whose arguments the harness chose.",
                                  FM_MEND_DROP_CALL, suspect.at.op);
    misuse.is_usual = advice.is_usual;
    if (!misuse.mend && misuse.calls != FM_CALLS_MISUSED) {
        misuse.mend = advice.mend;
        misuse.op = advice.op;
    }
    blame_block(&suspect, accuses && !experiment->is_cut_short, &misuse);
    if (!misuse.calls && experiment->is_cut_short)
        misuse = (FmMisuse){FM_CALLS_UNTESTED, "Time ran out before its part in that was tested."};
    evidence->calls = misuse.calls;
    fm_text_set(&evidence->calls_reason, misuse.reason);
    describe(&suspect, evidence);
    misuse.needed = suspect.trailer;
    return misuse;
}
