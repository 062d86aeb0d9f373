/* What replays with one thing changed say against the harness. */
#include <string.h>

#include "fuzz/merger.h"
#include "harness/suspect.h"
#include "harness/words.h"
#include "triage/kind.h"

enum {
    MOST_SAMPLES = 16,
    SEVERAL = 3,
    MOST_NUMBERS = 6,
    MOST_COMBINATIONS = 64,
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

/* Unrelated inputs, under the options of the crash. The first three are no samples of any format.
 */
static GPtrArray *other_inputs(const FmSuspect *suspect)
{
    g_autoptr(GPtrArray) plain = fm_inputs_new();
    fm_merger_add_starters(plain);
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

/* Whether the body reads the input up to a NUL, or a caller passes a literal for it. */
static bool takes_string(const FmSuspect *suspect)
{
    const FmCallable *entry = fm_catalog_find(suspect->catalog, suspect->plan->entry);
    const FmParameter *input =
        entry && entry->input >= 0 ? entry->function->parameters->pdata[entry->input] : NULL;
    return input && (input->uses & FM_USE_STRING ||
                     (input->examples->len > 0 && *(char *)input->examples->pdata[0] == '"'));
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
    suspect->advice->is_usual = is_usual;
    /* It was given the length. A NUL only lets the harness get on with other inputs. */
    if ((outcomes.same >= SEVERAL || (same[0] && same[1])) &&
        fm_suspect_reads_past_input(suspect) && is_cured_by_terminator(suspect, inputs)) {
        suspect->advice->repair = FM_REPAIR_TERMINATE;
        return (FmBlame){0};
    }
    if (outcomes.clean == 0 && outcomes.same + 1 >= outcomes.ran)
        return (FmBlame){FM_FAULT_OURS,
                         "It happens whatever the input is, so the way of calling causes it.",
                         FM_REPAIR_FIX_OPTIONS, step};
    if (step && step->stage == FM_STAGE_FOLLOW && is_usual)
        return (FmBlame){
            FM_FAULT_OURS,
            "A call on the result fails for most inputs, so the harness should not make it.",
            FM_REPAIR_DROP_CALL, step};
    if (fm_suspect_reads_past_input(suspect) && passes(suspect, "input_text") &&
        !takes_string(suspect))
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The call reads past unrelated strings too, so it may expect a buffer and no string.",
            same[0] && !same[1] ? FM_REPAIR_LENGTHEN : FM_REPAIR_NONE};
    /* Ordinary text can overrun a buffer. It is suspect only where the library stops at it. */
    if (!fm_kind_has(suspect->crash, "overruns", "yes") &&
        ((same[0] && same[1]) || (suspect->plan && suspect->plan->may_need_state)))
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "It happens for unrelated inputs too, so the way of calling may cause it."};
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
    bool is_refusal = fm_suspect_is_refusal(suspect);
    bool is_deliberate = fm_suspect_is(suspect, "assertion-failure abort illegal-instruction");
    FM_EACH(const FmStep, step, suspect->earlier) {
        bool is_needed = is_refusal && (needs_option(suspect, step->choice) ||
                                        needs_option(suspect, step->toggle));
        FM_EACH(const FmArgument, argument, step->arguments) {
            bool is_guess = argument->doubt == FM_DOUBT_CHOICE ||
                            (argument->doubt == FM_DOUBT_INDEX &&
                             !refuses_far_index(suspect, argument->option)) ||
                            (argument->doubt == FM_DOUBT_NUMBER && step->stage != FM_STAGE_CREATE);
            /* An enumerator, a flag or a truth value is of the declared domain. */
            bool is_declared = argument->doubt == FM_DOUBT_NONE &&
                               !g_str_has_prefix(argument->text, "fuzz_number");
            bool is_refused = is_declared ? is_deliberate && suspect->at.depth <= 2 : is_refusal;
            is_needed =
                is_needed || ((is_guess || is_refused) && needs_option(suspect, argument->option));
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

/* The numbers that callers pass for a parameter, and those that its function tests it for. */
static GPtrArray *known_numbers(const FmParameter *parameter, bool with_examples)
{
    GPtrArray *numbers = fm_strings_new();
    FM_EACH(const char, example, parameter->examples) {
        if (with_examples && g_ascii_isdigit(*example))
            fm_strings_add_once(numbers, example);
    }
    FM_EACH(const char, number, parameter->numbers)
        fm_strings_add_once(numbers, number);
    g_ptr_array_set_size(numbers, MIN(numbers->len, MOST_NUMBERS));
    return numbers;
}

/* Makes `argument` one of `numbers` by a new option, and multiplies `options` by that choice. */
static void vary(FmCallPlan *plan, FmArgument *argument, const GPtrArray *numbers,
                 GPtrArray *options)
{
    GString *text = g_string_new("(");
    for (guint i = 0; i < numbers->len; i++)
        g_string_append_printf(text, "fuzz_option(%d) == %u ? %s : ", plan->options, i + 1,
                               (char *)numbers->pdata[i]);
    g_string_append_printf(text, "%s)", argument->text);
    g_free(argument->text);
    argument->text = g_string_free(text, false);
    for (guint before = options->len, i = 0; i < before; i++) {
        GByteArray *first = options->pdata[i];
        g_byte_array_append(first, (const guint8 *)"", 1);
        for (guint8 choice = 1; choice <= numbers->len && options->len < MOST_COMBINATIONS;
             choice++) {
            GByteArray *next = g_byte_array_append(g_byte_array_new(), first->data, first->len);
            next->data[plan->options] = choice;
            g_ptr_array_add(options, next);
        }
    }
    plan->options++;
}

/*
 * Replaces the numbers that the harness guessed while it set things up by known ones. A trap after
 * the call that failed shows that the input got through it, and was not turned away before.
 */
FmBlame fm_suspect_numbers(const FmSuspect *suspect)
{
    g_autoptr(FmCallPlan) changed = fm_call_plan_copy(suspect->plan);
    g_autoptr(GPtrArray) options =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_ptr_array_add(options, options_of(suspect));
    FmStep *failed = suspect->at.step ? fm_repair_find(changed, suspect->at.step) : NULL;
    FM_EACH(const FmStep, step, suspect->earlier) {
        FmStep *twin = step->stage <= FM_STAGE_CONFIGURE ? fm_repair_find(changed, step) : NULL;
        const FmCallable *callable = fm_catalog_find(suspect->catalog, step->signature);
        for (guint i = 0;
             twin && callable && i < MIN(twin->arguments->len, callable->function->parameters->len);
             i++) {
            FmArgument *argument = twin->arguments->pdata[i];
            g_autoptr(GPtrArray) numbers = known_numbers(callable->function->parameters->pdata[i],
                                                         fm_suspect_is_refusal(suspect));
            if (numbers->len > 0 &&
                (argument->doubt == FM_DOUBT_NUMBER || argument->doubt == FM_DOUBT_INDEX ||
                 g_str_has_prefix(argument->text, "fuzz_number")))
                vary(changed, argument, numbers, options);
        }
    }
    if (!failed || options->len == 1)
        return (FmBlame){0};
    fm_strings_add(failed->cleanup, "__builtin_trap();", NULL);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    FM_EACH(const GByteArray, each, options)
        g_ptr_array_add(inputs, fm_input_with_options(suspect->experiment->input, each));
    FmOutcomes outcomes = fm_experiment_run(suspect->experiment, changed, inputs, NULL);
    /* A larger buffer only moves the point at which an unchecked input overruns it. */
    bool is_moved = !fm_suspect_is_refusal(suspect) && outcomes.same > 1;
    if (outcomes.trapped == 0 || is_moved)
        return (FmBlame){0};
    return (FmBlame){FM_FAULT_UNCLEAR,
                     "It goes away when a number that the harness guessed is replaced "
                     "by one that callers pass, or that the function tests for."};
}

/* A call that may have failed, and after which the harness goes on all the same. */
FmBlame fm_suspect_results(const FmSuspect *suspect)
{
    g_autoptr(FmCallPlan) changed = fm_call_plan_copy(suspect->plan);
    bool drops = false;
    FM_EACH(const FmStep, step, suspect->earlier) {
        const FmCallable *callable = fm_catalog_find(suspect->catalog, step->signature);
        const FmType *result = callable ? &callable->function->result : NULL;
        if (!result || result->depth > 0 ||
            (result->kind != FM_TYPE_INTEGER && result->kind != FM_TYPE_ENUM) ||
            step == suspect->at.step || suspect->at.releases || !step->callee || step->result ||
            step->test || step->stage == FM_STAGE_FOLLOW || step->stage == FM_STAGE_CONFIGURE)
            continue;
        FmStep *twin = fm_repair_find(changed, step);
        if (!twin)
            continue;
        drops = true;
        g_autofree char *callee = twin->callee;
        twin->callee = g_strconcat("fuzz_result = (int)", callee, NULL);
        g_ptr_array_set_size(twin->alternatives, 0);
        fm_text_set(&twin->guard, "fuzz_result >= 0");
        fm_strings_add(twin->cleanup, "if (fuzz_result < 0) return 0;", NULL);
    }
    g_ptr_array_add(
        changed->snippets,
        fm_snippet_copy(&(FmSnippet){(char *)"fuzz_result", (char *)"static int fuzz_result;"}));
    /* Which value means failure is not known, but a negative one nearly always does. */
    if (!drops ||
        (!fm_suspect_is_refusal(suspect) && fm_experiment_persists(suspect->experiment, changed)))
        return (FmBlame){0};
    return (FmBlame){FM_FAULT_UNCLEAR,
                     "The harness drops the result of an earlier call, which may have failed."};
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
