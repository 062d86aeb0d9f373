/* What replays with one thing changed say against the harness. */
#include <string.h>

#include "fuzz/sieve.h"
#include "harness/suspect.h"
#include "harness/words.h"

enum {
    MOST_SAMPLES = 16,
    SEVERAL = 3,
    SMALL_AMOUNT = 8
};

static GByteArray *options_of(const FmSuspect *suspect)
{
    return fm_input_options(suspect->experiment->input, suspect->plan ? suspect->plan->options : 0);
}

static bool passes(const FmSuspect *suspect, const char *variable)
{
    return suspect->plan && fm_source_mentions(suspect->experiment->harness->source, variable);
}

static bool has_options(const FmSuspect *suspect)
{
    GBytes *input = suspect->experiment->input;
    return passes(suspect, "fuzz_take_options") &&
           fm_input_size_before_options(input) < g_bytes_get_size(input);
}

static bool reads_past_input(const FmSuspect *suspect)
{
    return suspect->allocated.is_direct && !suspect->allocated.step &&
           suspect->crash->access != FM_ACCESS_WRITE &&
           fm_suspect_is(suspect, "heap-buffer-overflow");
}

/* Unrelated inputs, under the options of the crash. The first three are no samples of any format.
 */
static GPtrArray *other_inputs(const FmSuspect *suspect)
{
    g_autoptr(GPtrArray) plain = fm_inputs_new();
    fm_sieve_add_starters(plain);
    guint count = MIN(suspect->samples->len, MOST_SAMPLES);
    for (guint i = 0; i < count; i++) {
        GBytes *sample = suspect->samples->pdata[i * suspect->samples->len / count];
        /* Even a wrong call gets through no bytes at all. */
        if (fm_input_size_before_options(sample) > 0)
            g_ptr_array_add(plain, g_bytes_ref(sample));
    }
    if (!has_options(suspect))
        return g_steal_pointer(&plain);
    g_autoptr(GByteArray) options = options_of(suspect);
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(GBytes, input, plain)
        g_ptr_array_add(inputs, fm_input_with_options(input, options));
    return inputs;
}

static bool is_cured_by_terminator(const FmSuspect *suspect, const GPtrArray *inputs)
{
    g_autoptr(FmCallPlan) changed = suspect->plan ? fm_call_plan_copy(suspect->plan) : NULL;
    return changed && fm_repair_apply(changed, FM_REPAIR_TERMINATE, NULL) &&
           fm_experiment_run(suspect->experiment, changed, inputs, NULL).same == 0;
}

FmBlame fm_suspect_input(const FmSuspect *suspect)
{
    const FmStep *step = suspect->at.step;
    g_autoptr(GPtrArray) inputs = other_inputs(suspect);
    g_autofree bool *same = g_new0(bool, inputs->len);
    FmOutcomes outcomes = fm_experiment_run(suspect->experiment, NULL, inputs, same);
    if (outcomes.same == 0)
        return (FmBlame){0};
    bool is_usual = outcomes.same * 2 > outcomes.ran;
    if ((outcomes.same >= SEVERAL || (same[0] && same[1])) && reads_past_input(suspect) &&
        is_cured_by_terminator(suspect, inputs))
        return (FmBlame){FM_FAULT_OURS,
                         "The call reads past ordinary inputs that have no NUL, so it expects one.",
                         FM_REPAIR_TERMINATE};
    if (outcomes.clean == 0 && outcomes.same + 1 >= outcomes.ran) {
        /* An option is the likelier cause, and a NUL would hide real reads past the input. */
        bool is_padded =
            reads_past_input(suspect) && passes(suspect, "input_bytes") && !has_options(suspect);
        return (FmBlame){FM_FAULT_OURS,
                         "It happens whatever the input is, so the way of calling causes it.",
                         is_padded ? FM_REPAIR_TERMINATE : FM_REPAIR_FIX_OPTIONS, step};
    }
    if (step && step->stage == FM_STAGE_FOLLOW && is_usual)
        return (FmBlame){
            FM_FAULT_OURS,
            "A call on the result fails for most inputs, so the harness should not make it.",
            FM_REPAIR_DROP_CALL, step};
    if (reads_past_input(suspect) && passes(suspect, "input_text"))
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The call reads past unrelated strings too, so it may expect a buffer and no string.",
            same[0] && !same[1] ? FM_REPAIR_LENGTHEN : FM_REPAIR_NONE};
    if (suspect->plan && suspect->plan->may_need_state)
        return (FmBlame){FM_FAULT_UNCLEAR, "The function is no parser and fails on unrelated "
                                           "inputs too, so its object may not be set up for them."};
    if (same[0] && same[1] && !reads_past_input(suspect))
        return (FmBlame){FM_FAULT_UNCLEAR, "It happens for short and long inputs of any content, "
                                           "so the way of calling may cause it."};
    return (FmBlame){0};
}

static bool persists_with(const FmSuspect *suspect, const GByteArray *options)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, fm_input_with_options(suspect->experiment->input, options));
    return fm_experiment_run(suspect->experiment, NULL, inputs, NULL).same > 0;
}

/* Whether the crash goes away when one option, counted from 1, is back at its usual value. */
static bool needs_option(const FmSuspect *suspect, int option)
{
    g_autoptr(GByteArray) options = options_of(suspect);
    if (option < 1 || option > (int)options->len || options->data[option - 1] == 0)
        return false;
    options->data[option - 1] = 0;
    return !persists_with(suspect, options);
}

/* Whether the library checks an index itself, so that any index is a fair one. */
static bool refuses_far_index(const FmSuspect *suspect, int option)
{
    g_autoptr(GByteArray) options = options_of(suspect);
    if (option < 1 || options->data[option - 1] == 0 || options->data[option - 1] == G_MAXUINT8 ||
        suspect->at.depth < 2)
        return false;
    options->data[option - 1] = G_MAXUINT8;
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, fm_input_with_options(suspect->experiment->input, options));
    return fm_experiment_run(suspect->experiment, NULL, inputs, NULL).clean > 0;
}

FmBlame fm_suspect_options(const FmSuspect *suspect)
{
    g_autoptr(GByteArray) none = g_byte_array_new();
    if (!has_options(suspect) || persists_with(suspect, none))
        return (FmBlame){0};
    /* A combination of settings that the library stops at is one that it does not support. */
    bool is_refusal = fm_suspect_is(
        suspect, "assertion-failure abort illegal-instruction null-dereference division-by-zero");
    FM_EACH(const FmStep, step, suspect->earlier) {
        bool is_needed = is_refusal && (needs_option(suspect, step->choice) ||
                                        needs_option(suspect, step->toggle));
        FM_EACH(const FmArgument, argument, step->arguments) {
            bool is_guess = argument->doubt == FM_DOUBT_CHOICE ||
                            (argument->doubt == FM_DOUBT_INDEX &&
                             !refuses_far_index(suspect, argument->option)) ||
                            (argument->doubt == FM_DOUBT_NUMBER && step->stage != FM_STAGE_CREATE);
            is_needed =
                is_needed || ((is_guess || is_refusal) && needs_option(suspect, argument->option));
        }
        if (is_needed)
            return (FmBlame){
                FM_FAULT_UNCLEAR,
                "It needs an unusual argument or setting, which the API may not allow."};
    }
    if (is_refusal && needs_option(suspect, FM_OPTION_CUT))
        return (FmBlame){FM_FAULT_UNCLEAR,
                         "It needs the input in two pieces, which the API may not allow."};
    if (is_refusal && needs_option(suspect, FM_OPTION_PROCEED))
        return (FmBlame){FM_FAULT_UNCLEAR,
                         "It needs an answer from a callback that the API may not allow."};
    return (FmBlame){0};
}

/* A bug that the input causes is still there with roomier objects and more modest requests. */
FmBlame fm_suspect_amounts(const FmSuspect *suspect)
{
    g_autoptr(GByteArray) options = options_of(suspect);
    bool has_amounts = false;
    FM_EACH(const FmStep, step, suspect->earlier) {
        FM_EACH(const FmArgument, argument, step->arguments) {
            if (argument->doubt != FM_DOUBT_NUMBER || argument->option == 0)
                continue;
            guint8 *option = &options->data[argument->option - 1];
            *option = *option == G_MAXUINT8 || step->stage != FM_STAGE_CREATE
                          ? SMALL_AMOUNT + (*option == SMALL_AMOUNT)
                          : G_MAXUINT8;
            has_amounts = true;
        }
    }
    if (has_amounts && !persists_with(suspect, options))
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "It depends on a number that the harness chose, which the API may not allow."};
    return (FmBlame){0};
}

/* Points each NULL that the harness guessed at zeros instead. */
FmBlame fm_suspect_nulls(const FmSuspect *suspect)
{
    if (!fm_suspect_is(suspect, "null-dereference segv assertion-failure abort division-by-zero"))
        return (FmBlame){0};
    g_autoptr(FmCallPlan) changed = fm_call_plan_copy(suspect->plan);
    const FmStep *first = NULL;
    FM_EACH(const FmStep, step, suspect->earlier) {
        FmStep *twin = fm_repair_find(changed, step);
        const FmCallable *callable = fm_catalog_find(suspect->catalog, step->signature);
        for (guint i = 0;
             twin && callable && i < MIN(twin->arguments->len, callable->function->parameters->len);
             i++) {
            FmArgument *argument = twin->arguments->pdata[i];
            const FmParameter *parameter = callable->function->parameters->pdata[i];
            if (argument->doubt != FM_DOUBT_NULL)
                continue;
            if (!g_str_equal(argument->text, "NULL") || strchr(parameter->type.spelling, '['))
                return (FmBlame){
                    FM_FAULT_UNCLEAR,
                    "The harness passes a struct of zeros, which may need to be set up."};
            g_free(argument->text);
            argument->text = g_strdup_printf("(%s)(void *)fuzz_space", parameter->type.spelling);
            first = first ? first : step;
        }
    }
    if (!first || fm_experiment_persists(suspect->experiment, changed))
        return (FmBlame){0};
    return (FmBlame){FM_FAULT_UNCLEAR,
                     "It goes away when the harness passes something else than NULL."};
}

/* Leaves out the calls on the result that came before the one that fails. */
FmBlame fm_suspect_follow_up(const FmSuspect *suspect)
{
    const FmStep *at = suspect->at.step;
    g_autoptr(FmCallPlan) changed = fm_call_plan_copy(suspect->plan);
    const FmStep *last = NULL;
    FM_EACH(const FmStep, step, suspect->earlier) {
        bool is_needed = at && fm_step_contains(step, at);
        FmStep *twin =
            step->stage == FM_STAGE_FOLLOW && !is_needed ? fm_repair_find(changed, step) : NULL;
        if (twin && (at || step->edits)) {
            fm_call_plan_remove(changed, twin);
            last = step->edits || !last ? step : last;
        }
    }
    if (!last || fm_experiment_persists(suspect->experiment, changed))
        return (FmBlame){0};
    return (FmBlame){
        FM_FAULT_UNCLEAR,
        "It needs the harness's earlier calls on the result, which may not go together."};
}
