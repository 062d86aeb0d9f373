/* What a sanitizer's report alone says against the harness. */
#include <string.h>

#include "base/scan.h"
#include "harness/misuse/suspect.h"

enum {
    SHALLOW = 2,
    SHORT_INPUT = 16
};

static bool is_further(const FmOp *op)
{
    return op && op->phase >= FM_PHASE_FOLLOW;
}

static bool is_feeding(FmSpot spot)
{
    return spot.op && spot.op->phase == FM_PHASE_FEED && !spot.is_destructor;
}

static FmMend drop_if_further(const FmOp *op)
{
    return is_further(op) ? FM_MEND_DROP_CALL : FM_MEND_NONE;
}

static FmMisuse judge_freed(const FmSuspect *suspect)
{
    FmSpot at = suspect->at, freed = suspect->freed, allocated = suspect->allocated;
    if (allocated.is_direct)
        return fm_suspect_ours("The library keeps or frees memory that the harness only lent it.",
                               FM_MEND_DROP_CALL, freed.op ?: allocated.op);
    /* A stack too deep to show the harness's frame is well inside the library's own work. */
    bool is_one_call = freed.op == at.op || (is_feeding(at) && (!freed.op || is_feeding(freed)));
    if (is_one_call && freed.is_destructor == at.is_destructor)
        return (FmMisuse){0};
    if (freed.is_destructor)
        return fm_suspect_ours("The harness frees something that the library still owns.",
                               FM_MEND_DROP_DESTRUCTOR, freed.op);
    if (freed.op && freed.op->phase == FM_PHASE_BLOCK)
        return fm_suspect_ours("The harness goes on with an object after a call that frees it.",
                               FM_MEND_DROP_CALL, freed.op);
    /* A parser that frees what it allocated itself, and leaves a pointer to it, has a bug. */
    if (allocated.op && allocated.op == freed.op && allocated.depth > 1 && at.depth > 0)
        return (FmMisuse){0};
    return fm_suspect_doubt(
        "One call frees what a later one uses, and the harness may be meant to know that.",
        at.is_destructor ? FM_MEND_DROP_DESTRUCTOR : drop_if_further(at.op), at.op);
}

FmMisuse fm_suspect_lifetime(const FmSuspect *suspect)
{
    FmSpot at = suspect->at, allocated = suspect->allocated;
    if (fm_suspect_is(suspect, "bad-free alloc-dealloc-mismatch new-delete-type-mismatch")) {
        if (at.is_destructor && at.depth <= SHALLOW)
            return fm_suspect_ours(
                "The harness frees something in a way that the library did not allocate it.",
                FM_MEND_DROP_DESTRUCTOR, at.op);
        if (!allocated.op || allocated.is_direct)
            return fm_suspect_doubt(
                "The library may have taken over memory that the harness only lent it.",
                drop_if_further(at.op), at.op);
    }
    if (fm_suspect_is(suspect, "stack-use-after-*") && suspect->crash->variable &&
        fm_scan_mentions(suspect->experiment->harness->source, suspect->crash->variable))
        return fm_suspect_ours(
            "The library keeps a pointer to a variable of the harness for longer than that lasts.",
            FM_MEND_DROP_CALL, at.op);
    if (fm_suspect_is(suspect, "heap-use-after-free double-free") && at.op &&
        at.op == suspect->freed.op && at.is_destructor && allocated.op && allocated.op != at.op &&
        at.op->phase >= FM_PHASE_FOLLOW)
        return fm_suspect_ours("The harness gives one object to two owners.", FM_MEND_DROP_CALL,
                               at.op);
    return fm_suspect_is(suspect, "heap-use-after-free double-free") ? judge_freed(suspect)
                                                                     : (FmMisuse){0};
}

static bool is_aligned_load(const FmCrash *crash)
{
    return crash->access == FM_ACCESS_READ && crash->access_size > 0 && crash->statement &&
           g_str_has_suffix(crash->type, "buffer-overflow") &&
           crash->region_offset % crash->access_size != 0 &&
           fm_scan_has("_mm\\d*_load_(si|p[sd])|\\]\\s*&\\s*0[xX][0fF]+\\b", crash->statement);
}

/* Whether the harness told the call, in bytes, how much room the buffer that it missed has. */
static bool states_capacity(const FmSuspect *suspect, bool *is_sure)
{
    const FmOp *op = suspect->allocated.op;
    for (guint i = 0; op && i < op->arguments->len; i++) {
        const FmValue *value = op->arguments->pdata[i];
        if (value->kind != FM_VALUE_BUFFER || value->form != FM_FORM_PLAIN ||
            !(value->variable || value->count > 1))
            continue;
        const char *type =
            value->variable ? fm_prog_variable(suspect->prog, value->variable)->type : "size_t";
        *is_sure = strstr(type, "size_t") || strstr(type, "long") || op->phase == FM_PHASE_FEED;
        return true;
    }
    return false;
}

static bool has_form(const FmOp *op, FmForm form, FmWitness witness)
{
    for (guint i = 0; op && i < op->arguments->len; i++) {
        const FmValue *value = op->arguments->pdata[i];
        if (value->form == form && value->witness <= witness)
            return true;
    }
    return false;
}

/* A count of numbers may be one of frames, rows or pairs. */
static bool counts_numbers(const FmOp *op)
{
    for (guint i = 0; op && i < op->arguments->len; i++) {
        const FmValue *value = op->arguments->pdata[i];
        if (value->kind == FM_VALUE_LENGTH_OF && value->element)
            return true;
    }
    return false;
}

static bool passes_literal_and_length(const FmOp *op)
{
    bool has_literal = false, has_length = false;
    for (guint i = 0; op && i < op->arguments->len; i++) {
        const FmValue *value = op->arguments->pdata[i];
        has_literal |= value->kind == FM_VALUE_CONST && strchr(value->text, '"');
        has_length |= value->kind == FM_VALUE_LENGTH_OF;
    }
    return has_literal && has_length;
}

/* Whether the call that took the bytes also took a number that we made up. */
static bool has_second_measure(const FmSuspect *suspect)
{
    FM_EACH(const FmOp, op, suspect->earlier)
        FM_EACH(const FmValue, value, op->arguments)
            if (suspect->allocated.op && op->id == suspect->allocated.op->id &&
                value->witness == FM_WITNESS_GUESS && value->form != FM_FORM_NULL)
                return true;
    return false;
}

/*
 * Whether the harness carried memory from one call to another, as a buffer or in a second object,
 * and the overrun needs a setting that the first did not know of.
 */
static bool was_sized_before_change(const FmSuspect *suspect)
{
    const FmOp *at = suspect->at.op, *maker = suspect->allocated.op;
    if (!at || !maker || at == maker || !fm_suspect_is(suspect, "heap-buffer-overflow"))
        return false;
    bool is_buffer = maker->result && fm_prog_reads(at, maker->result) &&
                     !fm_prog_variable(suspect->prog, maker->result)->record;
    const FmValue *subject = at->arguments->len ? at->arguments->pdata[0] : NULL;
    bool is_foreign = subject && subject->kind == FM_VALUE_REF && at->phase == FM_PHASE_FOLLOW &&
                      maker->made != subject->variable && !fm_prog_reads(maker, subject->variable);
    bool is_after = false;
    FM_EACH(const FmOp, op, suspect->earlier) {
        if (is_after && is_buffer && op->phase == FM_PHASE_BLOCK && op->kind == FM_OP_CALL &&
            op->id != at->id)
            return true;
        FM_EACH(const FmValue, value, op->arguments)
            if (is_after && value->is_unusual && (is_buffer || is_foreign))
                return true;
        is_after |= op->id == maker->id;
    }
    return false;
}

FmMisuse fm_suspect_memory(const FmSuspect *suspect)
{
    const FmCrash *crash = suspect->crash;
    const FmOp *op = suspect->at.op;
    const char *too_little =
        "The harness guessed how much room the call needs, and guessed too little.";
    if (is_aligned_load(crash))
        return fm_suspect_doubt(
            "It is an aligned load of a vector or masked word that starts inside the buffer, which "
            "cannot fault and is often meant.",
            FM_MEND_NONE, NULL);
    if (suspect->at.is_direct && op && op->kind == FM_OP_CHECK && op->arguments->len > 1)
        return fm_suspect_doubt(
            "A result is smaller than the number that comes with it, which may be its size.",
            FM_MEND_DROP_CALL, op);
    if (suspect->at.is_direct && op)
        return fm_suspect_ours(
            "The harness fails in its own code.",
            suspect->at.is_destructor ? FM_MEND_DROP_DESTRUCTOR : FM_MEND_DROP_CALL, op);
    /* Only a rare input outgrows megabytes, which is no reason to retire the harness. */
    if (fm_suspect_is(suspect, "use-after-poison") && suspect->crash->allocation->len == 0 &&
        fm_scan_mentions(suspect->experiment->harness->source, "fuzz_room"))
        return fm_suspect_ours(
            too_little, op && op->phase == FM_PHASE_BLOCK ? FM_MEND_DROP_CALL : FM_MEND_NONE, op);
    if (fm_suspect_is(suspect, "global-buffer-* stack-buffer-*") && crash->variable &&
        fm_scan_has("^(rows|\\w*_v\\d+)$", crash->variable) &&
        fm_scan_mentions(suspect->experiment->harness->source, crash->variable))
        return fm_suspect_ours(too_little,
                               strstr(crash->variable, "_v") || (op && op->phase == FM_PHASE_BLOCK)
                                   ? FM_MEND_DROP_CALL
                                   : FM_MEND_NONE,
                               op);
    if (fm_suspect_is(suspect, "segv") && (has_form(op, FM_FORM_SPACE, FM_WITNESS_TRACE) ||
                                           has_form(op, FM_FORM_ROWS, FM_WITNESS_TRACE)))
        return fm_suspect_doubt(
            "The call may have outgrown the room that the harness guessed for its output.",
            FM_MEND_NONE, NULL);
    if (fm_suspect_is(suspect, "division-by-zero") && suspect->at.depth == 1 && op &&
        op->phase == FM_PHASE_FEED && fm_trailer_start(suspect->experiment->input) == 0)
        return fm_suspect_doubt("It divides by what the harness took for the length of its input.",
                                FM_MEND_LENGTHEN, op);
    if (g_strcmp0(crash->variable, "<string literal>") == 0 && passes_literal_and_length(op))
        return fm_suspect_doubt(
            "The length of the input may be meant for the constant string beside it too.",
            drop_if_further(op), op);
    if (was_sized_before_change(suspect))
        return fm_suspect_doubt(
            "The memory was sized by an earlier call, before a setting that may call for more.",
            FM_MEND_NONE, NULL);
    if (!suspect->allocated.is_direct || !fm_suspect_is(suspect, "heap-buffer-overflow"))
        return (FmMisuse){0};
    bool is_sure = false;
    if (!fm_suspect_overruns_input(suspect))
        return !states_capacity(suspect, &is_sure)
                   ? fm_suspect_ours(too_little, FM_MEND_DROP_CALL, op)
               : is_sure
                   ? (FmMisuse){0}
                   : fm_suspect_doubt(
                         "The size that the harness gives for its buffer may be in another unit.",
                         drop_if_further(op), op);
    if (counts_numbers(suspect->allocated.op))
        return fm_suspect_doubt(
            "The call runs past an array of numbers, whose count may be in another unit.",
            drop_if_further(op), op);
    if (has_second_measure(suspect))
        return fm_suspect_doubt("The call runs past its input, and takes a further size or array "
                                "that may have to match it.",
                                drop_if_further(op), op);
    if (crash->access == FM_ACCESS_WRITE)
        return fm_suspect_doubt("The call writes past its input, and may expect spare room there.",
                                drop_if_further(op), op);
    return (FmMisuse){0};
}

static bool asserts_argument(const FmSuspect *suspect)
{
    const FmCallable *callable = fm_catalog_find(suspect->catalog, suspect->at.op->signature);
    for (guint i = 0;
         callable && suspect->crash->statement && i < callable->function->parameters->len; i++) {
        g_autofree char *name =
            g_regex_escape_string(fm_catalog_parameter(callable, (int)i)->name, -1);
        /* What the input holds, as in data[0], is no matter of how the call was made. */
        g_autofree char *pattern = g_strdup_printf("(?<![\\w*>.])%s\\b(?!\\[)", name);
        if (*name && fm_scan_has(pattern, suspect->crash->statement))
            return true;
    }
    return false;
}

static FmMisuse judge_entry(const FmSuspect *suspect, bool stops)
{
    const FmOp *op = suspect->at.op;
    const FmCallable *entry = fm_catalog_find(
        suspect->catalog, op->phase == FM_PHASE_BLOCK ? op->signature : suspect->prog->entry);
    const FmParameter *input =
        entry && entry->input >= 0 ? fm_catalog_parameter(entry, entry->input) : NULL;
    FmArgKind kind = input ? entry->args[entry->input].kind : FM_ARG_UNKNOWN;
    if (kind == FM_ARG_BYTES && input->type.size > 1 && !fm_suspect_reads_past_input(suspect) &&
        !(input->uses & FM_USE_INSPECTED))
        return fm_suspect_doubt(
            "The function takes an array of numbers, of which it may not allow every value.",
            FM_MEND_NONE, NULL);
    if (kind == FM_ARG_FRAME && !input->type.length &&
        (entry->sightings->len == 0 || suspect->at.depth <= SHALLOW))
        return fm_suspect_doubt("The function takes bytes with no length, so it must trust them.",
                                drop_if_further(op), op);
    bool has_guess = false;
    FM_EACH(const FmValue, value, op->arguments)
        has_guess |= value->witness == FM_WITNESS_GUESS && value->form != FM_FORM_NULL;
    if (entry && entry->is_inner && entry->function->header &&
        ((has_guess && entry->sightings->len == 0) ||
         (suspect->at.depth <= 2 * SHALLOW &&
          (stops || fm_suspect_is(suspect, "null-dereference") ||
           (kind == FM_ARG_TEXT && suspect->allocated.is_direct)))))
        return fm_suspect_doubt("The library calls this function itself and its tests never do, so "
                                "it may expect checks to have been made.",
                                drop_if_further(op), op);
    return (FmMisuse){0};
}

FmMisuse fm_suspect_precondition(const FmSuspect *suspect)
{
    const FmOp *op = suspect->at.op;
    bool stops =
        fm_suspect_is(suspect, "assertion-failure abort illegal-instruction uncaught-exception");
    bool is_shallow = suspect->at.depth <= SHALLOW;
    if (!op)
        return (FmMisuse){0};
    if (op->phase == FM_PHASE_SET_UP && !suspect->at.is_destructor)
        return fm_suspect_ours(
            "It happens while the harness sets things up, before any input is passed.",
            FM_MEND_FIX_CONTROLS, op);
    if (stops && is_further(op) && is_shallow)
        return (op->phase == FM_PHASE_BLOCK ? fm_suspect_ours : fm_suspect_doubt)(
            "The harness makes a call on the result whose precondition may not hold.",
            FM_MEND_DROP_CALL, op);
    if (stops && is_shallow && !suspect->at.is_destructor && asserts_argument(suspect))
        return fm_suspect_doubt(
            "The assertion is about an argument, so it may be a precondition of the call.",
            fm_trailer_start(suspect->experiment->input) < SHORT_INPUT ? FM_MEND_LENGTHEN
                                                                       : FM_MEND_NONE,
            op);
    if (suspect->prog->may_need_state && stops && is_shallow)
        return fm_suspect_doubt("The assertion may be about the state of the object, which may "
                                "need more setting up than the harness does.",
                                FM_MEND_NONE, NULL);
    if (op->phase != FM_PHASE_FEED && is_shallow &&
        fm_suspect_is(suspect, op->witness < FM_WITNESS_CALLER ? "null-dereference segv"
                                                               : "null-dereference"))
        return fm_suspect_doubt("The call finds a part of its object missing, which the harness "
                                "may be meant to check first.",
                                suspect->at.is_destructor ? FM_MEND_NONE : drop_if_further(op), op);
    if (op->phase == FM_PHASE_FOLLOW && op->witness < FM_WITNESS_CALLER &&
        (fm_suspect_is_refusal(suspect) || fm_suspect_is(suspect, "segv")))
        return fm_suspect_doubt(
            "No caller shows that this call may follow the one that takes the input.", FM_MEND_NONE,
            NULL);
    return judge_entry(suspect, stops);
}

FmMisuse fm_suspect_leak(const FmSuspect *suspect)
{
    const FmOp *op = suspect->at.op ?: suspect->allocated.op;
    bool may_leak = false;
    FM_EACH(const FmOp, earlier, suspect->earlier)
        may_leak |= earlier->may_leak && (earlier->made || (op && earlier->id == op->id));
    if (may_leak)
        return fm_suspect_ours("The harness knows no way to free what the call gives it.",
                               FM_MEND_NONE, op);
    if (is_further(op))
        return fm_suspect_ours("The harness does not free what a call on the result gives it.",
                               FM_MEND_NONE, op);
    FmMisuse misuse = fm_suspect_input(suspect);
    return misuse.calls ? fm_suspect_ours(
                              "Ordinary inputs leak too, so the harness misses a call that frees.",
                              FM_MEND_NONE, NULL)
                        : misuse;
}
