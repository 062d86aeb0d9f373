#include "harness/suspect.h"

#include "harness/words.h"
#include "harness/write.h"
#include "oracle/verdict.h"
#include "sandbox/sequence.h"
#include "triage/kind.h"

/* The cheap ones first. The first to find the harness at fault decides. */
static FmQuestion *const questions[] = {
    fm_suspect_lifetime, fm_suspect_memory,       fm_suspect_input,   fm_suspect_comment,
    fm_suspect_set_up,   fm_suspect_precondition, fm_suspect_options, fm_suspect_amounts,
    fm_suspect_numbers,  fm_suspect_nulls,        fm_suspect_results, fm_suspect_follow_up,
};

static FmPlace locate(const FmCallPlan *plan, const GPtrArray *stack)
{
    FmPlace place = {0};
    int line = 0, depth = 0;
    FM_EACH(const FmFrame, frame, stack) {
        depth += frame->owner == FM_OWNER_PROJECT;
        if (frame->owner == FM_OWNER_HARNESS) {
            line = frame->line;
            place.depth = depth;
            place.is_direct = depth == 0;
        }
    }
    if (plan && line > 0)
        place.step = fm_write_locate(plan, line, &place.releases);
    return place;
}

static GPtrArray *steps_until(const FmCallPlan *plan, FmPlace at)
{
    GPtrArray *earlier = g_ptr_array_new();
    g_autoptr(GPtrArray) steps = plan ? fm_call_plan_steps(plan) : g_ptr_array_new();
    bool is_past = false;
    FM_EACH(FmStep, step, steps) {
        bool is_inside =
            at.step && (at.releases ? fm_step_contains(at.step, step)
                                    : g_ptr_array_find(at.step->alternatives, step, NULL));
        if (!is_past || is_inside)
            g_ptr_array_add(earlier, step);
        is_past |= step == at.step;
    }
    return earlier;
}

bool fm_suspect_is(const FmSuspect *suspect, const char *types)
{
    g_autofree char *type = g_strconcat(" ", suspect->crash->type, " ", NULL);
    return fm_words_any(type, types);
}

bool fm_suspect_is_refusal(const FmSuspect *suspect)
{
    return fm_suspect_is(suspect, "assertion-failure abort illegal-instruction null-dereference "
                                  "null-call division-by-zero");
}

bool fm_suspect_reads_past_input(const FmSuspect *suspect)
{
    return suspect->allocated.is_direct && !suspect->allocated.step &&
           suspect->crash->access != FM_ACCESS_WRITE &&
           fm_suspect_is(suspect, "heap-buffer-overflow");
}

static FmBlame ask_all(const FmSuspect *suspect)
{
    FmBlame worst = {0};
    bool is_sequence = fm_sequence_length(suspect->experiment->input) > 1;
    for (size_t i = 0; i < G_N_ELEMENTS(questions) && worst.fault != FM_FAULT_OURS; i++) {
        if (!suspect->plan && questions[i] != fm_suspect_input)
            continue;
        FmBlame blame = questions[i](suspect);
        if (suspect->experiment->is_cut_short)
            return worst;
        if (blame.fault > worst.fault)
            worst = blame;
        /* Past the question of the input, no replay could make the harness's case any worse. */
        if (questions[i] == fm_suspect_precondition && (worst.fault || is_sequence))
            break;
    }
    if (!worst.fault && is_sequence && suspect->plan && suspect->plan->options > FM_OPTION_CUT)
        return (FmBlame){FM_FAULT_UNCLEAR, "It needs earlier inputs of the same process, whose "
                                           "arguments the harness guessed."};
    return worst;
}

FmBlame fm_blame_judge(const FmCatalog *catalog, const FmCallPlan *plan, FmExperiment *experiment,
                       const GPtrArray *samples)
{
    const FmCrash *crash = experiment->crash;
    FmSuspect suspect = {catalog,
                         plan,
                         experiment,
                         crash,
                         samples,
                         locate(plan, crash->stack),
                         locate(plan, crash->allocation),
                         locate(plan, crash->release)};
    g_autoptr(GPtrArray) earlier = steps_until(plan, suspect.at);
    FmBlame advice = {0};
    suspect.earlier = earlier;
    suspect.advice = &advice;
    if (fm_suspect_is(&suspect, "memory-leak"))
        return plan ? fm_suspect_leak(&suspect) : (FmBlame){0};
    if (!fm_verdict_accuses(fm_kind_harm(crash)))
        return (FmBlame){0};
    FmBlame blame = ask_all(&suspect);
    blame.is_usual = advice.is_usual;
    if (!blame.repair && blame.fault != FM_FAULT_OURS)
        blame.repair = advice.repair;
    return blame;
}

char *fm_blame_comment(const FmCatalog *catalog, const FmCallPlan *plan, const FmCrash *crash)
{
    enum {
        LONGEST_QUOTE = 300
    };
    const FmStep *step = plan ? locate(plan, crash->stack).step : NULL;
    g_autoptr(GPtrArray) conditions =
        fm_suspect_conditions(step ? fm_catalog_find(catalog, step->signature) : NULL);
    g_autofree char *text = fm_strings_join(conditions, " ");
    return *text ? fm_text_clip(text, LONGEST_QUOTE) : NULL;
}
