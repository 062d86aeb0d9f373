/* What replays with one thing changed say against the harness. */
#include <string.h>

#include "fuzz/merger.h"
#include "harness/misuse/suspect.h"
#include "learn/learn.h"
#include "triage/kind.h"

enum {
    MOST_SAMPLES = 16,
    SEVERAL = 3,
    SHALLOW = 2
};

/* Unrelated inputs, under the trailer of the crash. The first three are no samples of any format.
 */
static GPtrArray *other_inputs(const FmSuspect *suspect)
{
    g_autoptr(GPtrArray) plain = fm_inputs_new();
    fm_merger_add_starters(plain);
    guint count = MIN(suspect->samples->len, MOST_SAMPLES);
    for (guint i = 0; i < count; i++) {
        GBytes *sample = suspect->samples->pdata[i * suspect->samples->len / count];
        /* Even a wrong call gets through no bytes at all. */
        if (fm_trailer_start(sample) > 0)
            g_ptr_array_add(plain, g_bytes_ref(sample));
    }
    if (!suspect->prog)
        return g_steal_pointer(&plain);
    GPtrArray *inputs = fm_inputs_new();
    FM_EACH(GBytes, input, plain)
        g_ptr_array_add(inputs, fm_trailer_write(input, &suspect->trailer));
    return inputs;
}

static bool is_cured_by_terminator(const FmSuspect *suspect, const GPtrArray *inputs)
{
    g_autoptr(FmProg) changed = suspect->straight ? fm_prog_copy(suspect->straight) : NULL;
    return changed && fm_mend_apply(changed, FM_MEND_TERMINATE, 0, NULL) &&
           fm_experiment_run(suspect->experiment, changed, inputs, NULL).same == 0;
}

/* Whether the body reads the input up to a NUL, or a caller passes a literal for it. */
static bool takes_string(const FmSuspect *suspect)
{
    const FmCallable *entry = fm_catalog_find(
        suspect->catalog, suspect->allocated.op ? suspect->allocated.op->signature : NULL);
    const FmParameter *input =
        entry && entry->input >= 0 ? fm_catalog_parameter(entry, entry->input) : NULL;
    return input && (input->uses & FM_USE_STRING ||
                     (input->examples->len > 0 && *(char *)input->examples->pdata[0] == '"'));
}

FmMisuse fm_suspect_input(const FmSuspect *suspect)
{
    const FmOp *op = suspect->at.op;
    bool is_further = op && op->phase >= FM_PHASE_FOLLOW;
    bool takes_text = fm_suspect_reads_past_input(suspect) &&
                      g_strcmp0(suspect->allocated.helper, "fuzz_text") == 0 &&
                      !takes_string(suspect);
    g_autoptr(GPtrArray) inputs = other_inputs(suspect);
    g_autofree bool *same = g_new0(bool, inputs->len);
    FmOutcomes outcomes = fm_experiment_run(suspect->experiment, NULL, inputs, same);
    if (takes_text && (outcomes.same > 0 || is_further))
        return fm_suspect_doubt(
            "The call reads past unrelated strings too, so it may expect a buffer and no string.",
            is_further            ? FM_MEND_DROP_CALL
            : same[0] && !same[1] ? FM_MEND_LENGTHEN
                                  : FM_MEND_NONE,
            op);
    if (outcomes.same == 0)
        return (FmMisuse){0};
    bool is_usual = outcomes.same * 2 > outcomes.ran;
    suspect->advice->is_usual = is_usual;
    /* It was given the length. A NUL only lets the harness get on with other inputs. */
    if ((outcomes.same >= SEVERAL || (same[0] && same[1])) &&
        fm_suspect_reads_past_input(suspect) && !is_further &&
        is_cured_by_terminator(suspect, inputs)) {
        suspect->advice->mend = FM_MEND_TERMINATE;
        return (FmMisuse){0};
    }
    if (outcomes.clean == 0 && outcomes.same + 1 >= outcomes.ran &&
        !fm_suspect_overruns_with_text(suspect))
        return fm_suspect_ours("It happens whatever the input is, so the way of calling causes it.",
                               FM_MEND_FIX_CONTROLS, op);
    /* Some samples of one kind may well make the library write past memory of its own. */
    bool corrupts_own = suspect->crash->access == FM_ACCESS_WRITE && suspect->allocated.depth > 1 &&
                        fm_suspect_is(suspect, "heap-buffer-overflow") &&
                        outcomes.same * 3 <= outcomes.ran;
    if (corrupts_own || fm_suspect_overruns_with_text(suspect))
        return (FmMisuse){0};
    /* Most unrelated inputs never get as far as a further call. */
    if (is_further && (is_usual || (op->phase == FM_PHASE_BLOCK && outcomes.same >= SEVERAL)))
        return fm_suspect_ours(
            "A call on the result fails for ordinary inputs, so the harness should not make it.",
            FM_MEND_DROP_CALL, op);
    bool is_unwitnessed = op && op->phase == FM_PHASE_FOLLOW && op->witness < FM_WITNESS_CALLER;
    if ((suspect->trailer.call_count > 0 && outcomes.same >= 2) ||
        (is_unwitnessed && (same[0] || same[1] || same[2])))
        return fm_suspect_doubt(
            "It happens for unrelated inputs too, so the way of calling may cause it.",
            FM_MEND_NONE, NULL);
    /* Ordinary text can overrun a buffer. It is suspect only where the library stops at it. */
    if (!fm_kind_has(suspect->crash, "overruns", "yes") &&
        ((same[0] && same[1]) || (suspect->prog && suspect->prog->may_need_state &&
                                  (same[0] || same[1] || same[2] || is_usual))))
        return fm_suspect_doubt(
            "It happens for unrelated inputs too, so the way of calling may cause it.",
            FM_MEND_NONE, NULL);
    return (FmMisuse){0};
}

/* The parameter that `value` is passed for, if that is an integer. */
static const FmParameter *integer_for(const FmSuspect *suspect, const FmOp *op,
                                      const FmValue *value)
{
    const FmCallable *callable = fm_catalog_find(suspect->catalog, op->signature);
    guint position = 0;
    if (!callable || !g_ptr_array_find(op->arguments, value, &position) ||
        position >= callable->function->parameters->len)
        return NULL;
    const FmParameter *parameter = fm_catalog_parameter(callable, (int)position);
    return parameter->type.kind == FM_TYPE_INTEGER ? parameter : NULL;
}

/* Outside an enum, the constants of one family need not all have a row in a function's table. */
static bool is_unchecked_index(const FmSuspect *suspect, const FmOp *op, const FmValue *value)
{
    const FmParameter *parameter = integer_for(suspect, op, value);
    return parameter && value->form == FM_FORM_CHOICE && parameter->uses & FM_USE_INDEX &&
           fm_suspect_is(suspect, "global-buffer-overflow out-of-bounds-index");
}

/* A number that some caller passes need not suit the place of another, unless the body tests it. */
static bool is_out_of_place(const FmSuspect *suspect, const FmOp *op, const FmValue *value)
{
    const FmParameter *parameter = integer_for(suspect, op, value);
    return parameter && op->phase == FM_PHASE_FOLLOW && !op->made &&
           !g_ascii_isalpha(*value->text) && value->form == FM_FORM_NUMBER &&
           (!(parameter->uses & FM_USE_CHECKED) || suspect->at.depth <= SHALLOW);
}

/* Every option that is still set is one that the crash needs. */
FmMisuse fm_suspect_options(const FmSuspect *suspect)
{
    const char *unusual = "It needs an unusual argument or setting, which the API may not allow.";
    bool is_refusal = fm_suspect_is_refusal(suspect);
    bool is_deliberate = fm_suspect_is(suspect, "assertion-failure abort illegal-instruction");
    FM_EACH(const FmOp, op, suspect->earlier) {
        if (op->kind == FM_OP_CALL && op->witness == FM_WITNESS_GUESS)
            return fm_suspect_doubt(
                "It needs an object that is made in a way which no caller shows.",
                FM_MEND_DROP_CALL, op);
        FM_EACH(const FmValue, value, op->arguments) {
            /* An enumerator, a flag or a truth value is of the declared domain. */
            bool is_refused = value->form == FM_FORM_NUMBER
                                  ? is_refusal
                                  : is_deliberate && suspect->at.depth <= SHALLOW;
            if (value->is_unusual &&
                (value->witness == FM_WITNESS_GUESS || is_refused ||
                 is_out_of_place(suspect, op, value) || is_unchecked_index(suspect, op, value)))
                return fm_suspect_doubt(unusual, FM_MEND_FIX_CONTROLS, op);
        }
    }
    if (is_refusal && suspect->trailer.options[FM_TRAILER_CUT])
        return fm_suspect_doubt("It needs the input in two pieces, which the API may not allow.",
                                FM_MEND_NONE, NULL);
    if (is_refusal && suspect->trailer.options[FM_TRAILER_PROCEED])
        return fm_suspect_doubt("It needs an answer from a callback that the API may not allow.",
                                FM_MEND_NONE, NULL);
    return (FmMisuse){0};
}

/* The straight prog with `text` for each guess of a form before the crash, or NULL where it has
 * none. */
static FmProg *replace_guesses(const FmSuspect *suspect, FmForm form, const char *text)
{
    g_autoptr(FmProg) changed = fm_prog_copy(suspect->straight);
    g_autoptr(GPtrArray) ops = fm_prog_flatten(changed->ops);
    bool has_any = false;
    for (guint i = 0; i < suspect->earlier->len; i++) {
        FM_EACH(FmValue, value, ((FmOp *)ops->pdata[i])->arguments) {
            if (value->witness != FM_WITNESS_GUESS || value->form != form)
                continue;
            has_any = true;
            fm_text_set(&value->text, text);
            value->kind = text ? FM_VALUE_CONST : FM_VALUE_BUFFER;
            value->form = text ? value->form : FM_FORM_SPACE;
        }
    }
    return has_any ? g_steal_pointer(&changed) : NULL;
}

/* Whether a changed prog gets as far as the call that crashed. A constructor may refuse its
 * numbers. */
static bool reaches_call(const FmSuspect *suspect, const FmProg *changed)
{
    g_autoptr(FmProg) probe = fm_prog_copy(changed);
    FmOp *call = suspect->at.op ? fm_prog_find(probe, suspect->at.op->id) : NULL;
    if (!call || call->kind != FM_OP_CALL || suspect->at.is_destructor)
        return true;
    g_autoptr(FmOp) stop = fm_op_new();
    stop->id = call->id;
    stop->phase = call->phase;
    stop->callee = g_strdup("abort");
    fm_record_assign(&fm_op_type, call, stop);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_ref(suspect->experiment->input));
    return fm_experiment_run(suspect->experiment, probe, inputs, NULL).clean == 0;
}

/* A bug that the input causes is still there with other numbers, and with zeros in place of NULL.
 */
FmMisuse fm_suspect_guesses(const FmSuspect *suspect)
{
    const char *number =
        "It depends on a number that the harness chose, which the API may not allow.";
    bool is_refusal = fm_suspect_is_refusal(suspect) || fm_suspect_is(suspect, "segv");
    FM_EACH(const FmOp, op, suspect->earlier) {
        bool is_near = suspect->at.op && op->id == suspect->at.op->id &&
                       suspect->at.depth <= SHALLOW && op->phase > FM_PHASE_FEED;
        FM_EACH(const FmValue, value, op->arguments) {
            if (value->witness != FM_WITNESS_GUESS || value->form == FM_FORM_NULL ||
                value->kind == FM_VALUE_INPUT)
                continue;
            if (value->kind == FM_VALUE_REF && is_refusal)
                return fm_suspect_doubt(
                    "The harness passes a struct of zeros, which may need to be set up.",
                    FM_MEND_NONE, NULL);
            if (value->kind == FM_VALUE_CONST &&
                ((is_refusal && op->phase > FM_PHASE_FEED) || is_near))
                return fm_suspect_doubt(number, is_near ? FM_MEND_DROP_CALL : FM_MEND_NONE, op);
        }
    }
    g_autoptr(FmProg) filled = is_refusal ? replace_guesses(suspect, FM_FORM_NULL, NULL) : NULL;
    if (filled && !fm_experiment_persists(suspect->experiment, filled))
        return fm_suspect_doubt("It goes away when the harness passes something else than NULL.",
                                FM_MEND_NONE, NULL);
    static const char *const others[] = {"2", "200"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(FmProg) changed = replace_guesses(suspect, FM_FORM_NUMBER, others[i]);
        if (changed && !fm_experiment_persists(suspect->experiment, changed) &&
            reaches_call(suspect, changed))
            return fm_suspect_doubt(number, FM_MEND_NONE, NULL);
    }
    return (FmMisuse){0};
}

FmMisuse fm_suspect_twin(const FmSuspect *suspect)
{
    const FmOp *op = suspect->at.op;
    const FmCallable *entry = op ? fm_catalog_find(suspect->catalog, op->signature) : NULL;
    const FmCallable *twin = entry && !entry->function->is_tested
                                 ? fm_entries_checked_twin(suspect->catalog, entry)
                                 : NULL;
    FM_EACH(const FmOp, earlier, suspect->earlier)
        FM_EACH(const FmValue, value, earlier->arguments)
            twin = value->is_unusual ? NULL : twin;
    if (!twin)
        return (FmMisuse){0};
    /* Learning walks the call graph, which one thread may do at a time. */
    g_autoptr(FmCatalog) catalog =
        fm_catalog_new(fm_catalog_api(suspect->catalog), NULL, NULL, NULL);
    FmCallable *own = fm_catalog_find(catalog, twin->function->signature);
    g_autofree char *problem = NULL;
    g_autoptr(FmProg) checked =
        own->input < 0 ? NULL
                       : fm_learn_prog(catalog, fm_build_project(suspect->experiment->build),
                                       &(FmEntrySpec){own, own->input}, &problem);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, fm_trailer_write(suspect->experiment->input, &(FmTrailer){0}));
    if (!checked || fm_experiment_run(suspect->experiment, checked, inputs, NULL).clean == 0)
        return (FmMisuse){0};
    return fm_suspect_ours("The function trusts its input: a public one that checks it first, and "
                           "then calls this one, turns it away.",
                           op->phase == FM_PHASE_BLOCK ? FM_MEND_DROP_CALL : FM_MEND_NONE, op);
}
