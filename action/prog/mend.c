#include "prog/mend.h"

enum {
    MOST_REPAIRS = 24,
    LONGEST_MINIMUM = 64
};

static bool terminate(const GPtrArray *ops)
{
    bool differs = false;
    FM_EACH(FmOp, op, ops) {
        FM_EACH(FmValue, value, op->arguments) {
            /* A pointer to the end must be into the same copy. */
            if (value->form == FM_FORM_END)
                return false;
            differs |= value->form == FM_FORM_BYTES;
            value->form = value->form == FM_FORM_BYTES ? FM_FORM_TERMINATED : value->form;
        }
    }
    return differs;
}

static bool fix_controls(FmOp *op)
{
    bool differs = op->kind == FM_OP_CHOOSE && op->body->len > 1;
    if (differs)
        g_ptr_array_set_size(op->body, 1);
    FM_EACH(FmValue, value, op->arguments) {
        if (value->kind != FM_VALUE_CONTROL)
            continue;
        value->kind = FM_VALUE_CONST;
        g_ptr_array_set_size(value->choices, 0);
        differs = true;
    }
    FM_EACH(FmOp, inner, op->body)
        differs |= fix_controls(inner);
    return differs;
}

static bool holds(const FmOp *op, int id)
{
    g_autoptr(GPtrArray) all = fm_prog_flatten(op->body);
    FM_EACH(const FmOp, inner, all)
        if (inner->id == id)
            return true;
    return op->id == id;
}

/* What follows a call may rest on it, so it goes too, as far as the end of its list. */
static bool drop_call(GPtrArray *ops, const FmOp *call, bool is_choice)
{
    for (guint i = 0; i < ops->len; i++) {
        FmOp *op = ops->pdata[i];
        if (!holds(op, call->id))
            continue;
        if (is_choice && ops->len > 1) {
            g_ptr_array_remove_index(ops, i);
            return true;
        }
        if (op != call)
            return drop_call(op->body, call, op->kind == FM_OP_CHOOSE);
        bool stands_alone =
            call->is_optional || (call->phase == FM_PHASE_SET_UP && !call->made && !call->result);
        if (is_choice || (call->phase != FM_PHASE_FOLLOW && !stands_alone))
            return false;
        for (guint last = stands_alone ? i + 1 : ops->len; last-- > i;)
            if (((const FmOp *)ops->pdata[last])->kind != FM_OP_POINT)
                g_ptr_array_remove_index(ops, last);
        return true;
    }
    return false;
}

bool fm_mend_apply(FmProg *prog, FmMend mend, int id, const char *reason)
{
    FmOp *op = fm_prog_find(prog, id), *block = fm_prog_block_of(prog, id);
    if (!block && ++prog->repairs > MOST_REPAIRS)
        return false;
    if (mend == FM_MEND_TERMINATE) {
        g_autoptr(GPtrArray) ops = fm_prog_flatten(block ? block->body : prog->ops);
        return terminate(ops);
    }
    if (mend == FM_MEND_LENGTHEN && !block) {
        prog->min_size = prog->min_size ? prog->min_size * 4 : 1;
        return prog->min_size <= LONGEST_MINIMUM;
    }
    /* An earlier repair has taken that call out already. */
    if (!op && id)
        return true;
    if (!op)
        return mend == FM_MEND_FIX_CONTROLS &&
               fix_controls(&(FmOp){.arguments = &(GPtrArray){0}, .body = prog->ops});
    if (mend == FM_MEND_FIX_CONTROLS && fix_controls(block ?: op))
        return true;
    if (mend == FM_MEND_DROP_DESTRUCTOR && op->destructor) {
        g_clear_pointer(&op->destructor, fm_op_free);
        op->may_leak = true;
        return true;
    }
    if (!block)
        return drop_call(prog->ops, op, false);
    g_ptr_array_set_size(block->body, 0);
    fm_text_set(&block->place, reason);
    return true;
}
