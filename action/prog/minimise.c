#include "prog/minimise.h"

#include <string.h>

/* A step drops a call, or resets one byte of the options or of a call. */
typedef struct {
    int call; /* -1 for an option */
    int byte; /* -1 to drop the call */
} Step;

static void name_usual_calls(const FmProg *prog, FmTrailer *trailer)
{
    bool has_names = trailer->names_calls;
    for (guint i = 0; !has_names && i < prog->blocks->len; i++) {
        const FmOp *block = prog->blocks->pdata[i];
        if (block->is_usual && block->body->len > 0)
            fm_trailer_add(trailer, i);
    }
    if (prog->blocks->len == 0)
        trailer->call_count = 0;
    memset(trailer->options + prog->options, 0, sizeof trailer->options - prog->options);
}

static guint8 *byte_of(FmTrailer *trailer, Step step)
{
    return step.call < 0 ? &trailer->options[step.byte]
                         : (guint8 *)&trailer->calls[step.call] + step.byte;
}

static void take_step(FmTrailer *trailer, Step step)
{
    if (step.byte >= 0)
        *byte_of(trailer, step) = 0;
    else
        memmove(&trailer->calls[step.call], &trailer->calls[step.call + 1],
                (--trailer->call_count - step.call) * sizeof(FmTrailerCall));
}

/* The last first, so that taking one leaves the meaning of the rest. */
static GArray *list_steps(FmTrailer *trailer, bool drops)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    for (int call = (int)trailer->call_count - 1; call >= -1; call--) {
        int first = call < 0 ? 0 : (int)offsetof(FmTrailerCall, point);
        int end = call < 0 ? FM_TRAILER_MOST_OPTIONS : (int)sizeof(FmTrailerCall);
        if (drops && call >= 0)
            g_array_append_val(steps, ((Step){call, -1}));
        for (Step step = {call, first}; !drops && step.byte < end; step.byte++)
            if (*byte_of(trailer, step))
                g_array_append_val(steps, step);
    }
    return steps;
}

static bool try_steps(FmTrailer *trailer, const Step *steps, guint count, FmMinimiseTest *test,
                      void *data)
{
    FmTrailer changed = *trailer;
    for (guint i = 0; i < count; i++)
        take_step(&changed, steps[i]);
    bool holds = false;
    test(&changed, 1, &holds, data);
    if (holds)
        *trailer = changed;
    return holds;
}

static void shrink(FmTrailer *trailer, bool drops, FmMinimiseTest *test, void *data)
{
    g_autoptr(GArray) list = list_steps(trailer, drops);
    Step *steps = (Step *)(void *)list->data;
    if (list->len == 0 || try_steps(trailer, steps, list->len, test, data) || list->len == 1)
        return;
    g_autofree FmTrailer *singles = g_new(FmTrailer, list->len);
    g_autofree bool *holds = g_new0(bool, list->len);
    for (guint i = 0; i < list->len; i++) {
        singles[i] = *trailer;
        take_step(&singles[i], steps[i]);
    }
    test(singles, list->len, holds, data);
    guint count = 0;
    for (guint i = 0; i < list->len; i++)
        if (holds[i])
            steps[count++] = steps[i];
    if (count == 0 || try_steps(trailer, steps, count, test, data))
        return;
    for (guint i = 0; i < count; i++)
        try_steps(trailer, &steps[i], 1, test, data);
}

void fm_minimise_trailer(const FmProg *prog, FmTrailer *trailer, FmMinimiseTest *test, void *data)
{
    if (prog)
        name_usual_calls(prog, trailer);
    shrink(trailer, true, test, data);
    shrink(trailer, false, test, data);
}

typedef struct {
    const FmProg *prog;
    const FmTrailer *trailer;
    int points;
    int points_left;
} Straightening;

static void fix_control(FmValue *value, guint8 byte)
{
    guint index = byte % value->choices->len;
    g_autofree char *all = fm_strings_join(value->choices, " | ");
    g_autofree char *usual = g_steal_pointer(&value->text);
    bool is_guess = value->form == FM_FORM_NUMBER && byte >= FM_TRAILER_GUESS;
    if (value->form != FM_FORM_FLAGS)
        value->text = is_guess ? g_strdup_printf("%d", fm_trailer_number(byte))
                               : g_strdup(value->choices->pdata[index]);
    else
        value->text =
            byte ? g_strdup_printf("(%s) ^ fuzz_bits(%d, %s)", usual, byte, all) : g_strdup(usual);
    value->is_unusual = !g_str_equal(usual, value->text);
    value->witness = is_guess && !fm_strings_contain(value->choices, value->text) ? FM_WITNESS_GUESS
                                                                                  : value->witness;
    value->kind = FM_VALUE_CONST;
    g_ptr_array_set_size(value->choices, 0);
}

static void straighten(Straightening *state, const GPtrArray *from, GPtrArray *to,
                       const guint8 *bytes);

static void add_calls(Straightening *state, GPtrArray *to)
{
    int point = --state->points_left;
    const GPtrArray *blocks = state->prog->blocks;
    bool is_first = true;
    for (guint i = 0; blocks->len > 0 && i < state->trailer->call_count; i++) {
        const FmTrailerCall *call = &state->trailer->calls[i];
        const FmOp *block = blocks->pdata[fm_trailer_block(call, blocks->len)];
        if (call->point % state->points != point || (point > 0 && !block->is_early) ||
            block->body->len == 0)
            continue;
        if (is_first) {
            FmOp *rewind = fm_op_new();
            rewind->kind = FM_OP_REWIND;
            g_ptr_array_add(to, rewind);
        }
        is_first = false;
        FmOp *copy = fm_op_copy(block);
        copy->is_optional = true;
        g_ptr_array_set_size(copy->body, 0);
        straighten(state, block->body, copy->body, call->arguments);
        g_ptr_array_add(to, copy);
    }
}

static void add_straight(Straightening *state, const FmOp *op, GPtrArray *to, const guint8 *bytes)
{
    guint8 byte = op->option ? bytes[op->option - 1] : 0;
    if (op->kind == FM_OP_POINT) {
        add_calls(state, to);
    } else if (op->kind == FM_OP_CHOOSE) {
        add_straight(state, op->body->pdata[byte % op->body->len], to, bytes);
    } else if (byte || !op->option) {
        FmOp *copy = fm_op_copy(op);
        copy->option = 0;
        FM_EACH(FmValue, value, copy->arguments)
            if (value->kind == FM_VALUE_CONTROL)
                fix_control(value, bytes[value->option]);
        g_ptr_array_set_size(copy->body, 0);
        straighten(state, op->body, copy->body, bytes);
        g_ptr_array_add(to, copy);
    }
}

static void straighten(Straightening *state, const GPtrArray *from, GPtrArray *to,
                       const guint8 *bytes)
{
    FM_EACH(const FmOp, op, from)
        add_straight(state, op, to, bytes);
}

FmProg *fm_minimise_straighten(const FmProg *prog, const FmTrailer *trailer)
{
    FmTrailer named = *trailer;
    name_usual_calls(prog, &named);
    FmProg *straight = fm_prog_copy(prog);
    g_ptr_array_set_size(straight->blocks, 0);
    g_ptr_array_set_size(straight->ops, 0);
    int points = fm_prog_count_points(prog);
    straighten(&(Straightening){prog, &named, points, points}, prog->ops, straight->ops,
               named.options);
    g_autoptr(GPtrArray) ops = fm_prog_all(straight);
    for (int i = 1; i <= (int)straight->variables->len; i++) {
        bool is_read = false;
        FM_EACH(const FmOp, op, ops)
            is_read |= fm_prog_reads(op, i);
        if (!is_read) {
            fm_prog_variable(straight, i)->home = 0;
            fm_prog_variable(straight, i)->is_borrowed = false;
        }
    }
    return straight;
}
