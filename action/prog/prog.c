#include "prog/prog.h"

#include "base/error.h"
#include "prog/trailer.h"

static const char *const witnesses[] = {"guess", "body", "caller", "trace", NULL};
static const char *const value_kinds[] = {"const",   "input",  "length-of", "control", "ref",
                                          "address", "buffer", "callback",  NULL};
static const char *const forms[] = {
    "plain",   "null",          "bytes",         "terminated", "text",       "frame",
    "end",     "path",          "file",          "given-file", "descriptor", "socket",
    "istream", "container",     "view",          "choice",     "flags",      "number",
    "pointee", "space",         "rows",          "sink",       "object",     "reader",
    "writer",  "device-reader", "device-writer", "jump",       NULL};
static const char *const pieces[] = {"whole", "head", "tail", "second", NULL};
static const char *const op_kinds[] = {"call", "set",    "check", "guard",  "if",
                                       "loop", "choose", "point", "rewind", NULL};
static const char *const phases[] = {"set-up", "feed", "follow", "block", NULL};
static const char *const takes[] = {"plain", "new", "address", "struct", "class", "smart", NULL};

FM_DEFINE_RECORD(FmValue, fm_value, FM_FIELD_OF(FmValue, kind, ENUM, value_kinds),
                 FM_FIELD_OF(FmValue, form, ENUM, forms),
                 FM_FIELD_OF(FmValue, witness, ENUM, witnesses),
                 FM_FIELD_OF(FmValue, piece, ENUM, pieces), FM_FIELD(FmValue, type, STRING),
                 FM_FIELD(FmValue, element, STRING), FM_FIELD(FmValue, text, STRING),
                 FM_FIELD(FmValue, variable, INT), FM_FIELD(FmValue, count, INT),
                 FM_FIELD(FmValue, option, INT), FM_FIELD(FmValue, is_paired, BOOL),
                 FM_FIELD(FmValue, gives_count, BOOL), FM_FIELD(FmValue, is_unusual, BOOL),
                 FM_FIELD(FmValue, choices, STRINGS));

FM_DEFINE_RECORD(
    FmOp, fm_op, FM_FIELD_OF(FmOp, kind, ENUM, op_kinds), FM_FIELD_OF(FmOp, phase, ENUM, phases),
    FM_FIELD_OF(FmOp, witness, ENUM, witnesses), FM_FIELD(FmOp, id, INT),
    FM_FIELD(FmOp, place, STRING), FM_FIELD(FmOp, callee, STRING), FM_FIELD(FmOp, function, STRING),
    FM_FIELD(FmOp, signature, STRING), FM_FIELD(FmOp, object, INT),
    FM_FIELD_OF(FmOp, arguments, RECORDS, &fm_value_type), FM_FIELD(FmOp, result, INT),
    FM_FIELD_OF(FmOp, take, ENUM, takes), FM_FIELD(FmOp, test, STRING), FM_FIELD(FmOp, made, INT),
    FM_FIELD_OF(FmOp, destructor, RECORD, &fm_op_type), FM_FIELD(FmOp, is_optional, BOOL),
    FM_FIELD(FmOp, may_leak, BOOL), FM_FIELD(FmOp, frees, BOOL), FM_FIELD(FmOp, option, INT),
    FM_FIELD(FmOp, turns, INT), FM_FIELD(FmOp, is_once, BOOL), FM_FIELD(FmOp, is_early, BOOL),
    FM_FIELD(FmOp, is_usual, BOOL), FM_FIELD_OF(FmOp, body, RECORDS, &fm_op_type));

FM_DEFINE_RECORD(FmVariable, fm_variable, FM_FIELD(FmVariable, name, STRING),
                 FM_FIELD(FmVariable, type, STRING), FM_FIELD(FmVariable, record, STRING),
                 FM_FIELD(FmVariable, is_const, BOOL), FM_FIELD(FmVariable, is_borrowed, BOOL),
                 FM_FIELD(FmVariable, home, INT));

FM_DEFINE_RECORD(FmProg, fm_prog, FM_FIELD(FmProg, name, STRING), FM_FIELD(FmProg, entry, STRING),
                 FM_FIELD(FmProg, key, STRING),
                 FM_FIELD_OF(FmProg, language, ENUM, fm_language_names),
                 FM_FIELD(FmProg, catches, BOOL), FM_FIELD(FmProg, may_need_state, BOOL),
                 FM_FIELD(FmProg, is_online, BOOL), FM_FIELD(FmProg, has_blocks, BOOL),
                 FM_FIELD(FmProg, preamble, STRINGS), FM_FIELD(FmProg, hooks, STRINGS),
                 FM_FIELD_OF(FmProg, variables, RECORDS, &fm_variable_type),
                 FM_FIELD_OF(FmProg, ops, RECORDS, &fm_op_type),
                 FM_FIELD_OF(FmProg, blocks, RECORDS, &fm_op_type), FM_FIELD(FmProg, options, INT),
                 FM_FIELD(FmProg, last_id, INT), FM_FIELD(FmProg, min_size, INT),
                 FM_FIELD(FmProg, max_size, INT), FM_FIELD(FmProg, repairs, INT));

static void flatten(const GPtrArray *ops, GPtrArray *all)
{
    FM_EACH(FmOp, op, ops) {
        g_ptr_array_add(all, op);
        flatten(op->body, all);
    }
}

GPtrArray *fm_prog_flatten(const GPtrArray *ops)
{
    GPtrArray *all = g_ptr_array_new();
    flatten(ops, all);
    return all;
}

GPtrArray *fm_prog_all(const FmProg *prog)
{
    GPtrArray *all = fm_prog_flatten(prog->ops);
    flatten(prog->blocks, all);
    return all;
}

static FmOp *find_in(const GPtrArray *ops, int id)
{
    FM_EACH(FmOp, op, ops) {
        FmOp *found = op->id == id ? op : find_in(op->body, id);
        if (found)
            return found;
    }
    return NULL;
}

FmOp *fm_prog_find(const FmProg *prog, int id)
{
    return find_in(prog->ops, id) ?: find_in(prog->blocks, id);
}

FmVariable *fm_prog_variable(const FmProg *prog, int variable)
{
    return prog->variables->pdata[variable - 1];
}

FmOp *fm_prog_block_of(const FmProg *prog, int id)
{
    FM_EACH(FmOp, block, prog->blocks)
        if (block->id == id || find_in(block->body, id))
            return block;
    return NULL;
}

bool fm_prog_reads(const FmOp *op, int variable)
{
    FM_EACH(const FmValue, value, op->arguments)
        if (value->variable == variable && value->kind != FM_VALUE_ADDRESS)
            return true;
    return op->object == variable;
}

int fm_prog_count_points(const FmProg *prog)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(prog->ops);
    int count = 0;
    FM_EACH(const FmOp, op, ops)
        count += op->kind == FM_OP_POINT;
    return count;
}

static bool is_variable(const FmProg *prog, int variable, bool may_be_none)
{
    return variable >= !may_be_none && variable <= (int)prog->variables->len;
}

static bool is_between(FmForm form, FmForm first, FmForm last)
{
    return form >= first && form <= last;
}

static bool is_valid_value(const FmProg *prog, const FmValue *value, int options)
{
    if (!is_variable(prog, value->variable, true))
        return false;
    switch (value->kind) {
    case FM_VALUE_CONST:
        return value->text != NULL;
    case FM_VALUE_INPUT:
        return is_between(value->form, FM_FORM_BYTES, FM_FORM_VIEW) &&
               (value->form < FM_FORM_CONTAINER || value->element);
    case FM_VALUE_CONTROL:
        return is_between(value->form, FM_FORM_CHOICE, FM_FORM_NUMBER) && value->text &&
               value->element && value->choices->len > 0 && value->option >= 0 &&
               value->option < options;
    case FM_VALUE_REF:
    case FM_VALUE_ADDRESS:
        return is_variable(prog, value->variable, false);
    case FM_VALUE_BUFFER:
        return value->form != FM_FORM_OBJECT || value->element;
    case FM_VALUE_CALLBACK:
        return value->choices->len > 0 &&
               (!is_between(value->form, FM_FORM_READER, FM_FORM_DEVICE_WRITER) ||
                (value->count > (value->form >= FM_FORM_DEVICE_READER) &&
                 value->count + 1 < (int)value->choices->len));
    default:
        return true;
    }
}

static bool is_valid_shape(const FmOp *op)
{
    bool has_body = op->body->len > 0;
    switch (op->kind) {
    case FM_OP_CALL:
        return op->callee && !has_body && (op->take == FM_TAKE_PLAIN || op->result);
    case FM_OP_SET:
        return op->arguments->len == 1 && (op->callee ? op->object : op->result) && !has_body;
    case FM_OP_CHECK:
        return op->arguments->len > 0 && !has_body;
    case FM_OP_CHOOSE:
        return has_body && op->option > 0;
    case FM_OP_LOOP:
        return op->turns > 0;
    default:
        return op->kind == FM_OP_IF || op->kind == FM_OP_REWIND ||
               (!has_body && op->phase != FM_PHASE_BLOCK);
    }
}

static bool is_valid_op(const FmProg *prog, const FmOp *op)
{
    int options = op->phase == FM_PHASE_BLOCK ? FM_TRAILER_ARGUMENTS : prog->options;
    FM_EACH(const FmValue, value, op->arguments)
        if (!is_valid_value(prog, value, options))
            return false;
    return is_variable(prog, op->object, true) && is_variable(prog, op->result, true) &&
           is_variable(prog, op->made, !op->destructor) && op->option >= 0 &&
           op->option <= options && is_valid_shape(op) &&
           (!op->destructor ||
            (op->destructor->kind == FM_OP_CALL && is_valid_op(prog, op->destructor)));
}

bool fm_prog_validate(const FmProg *prog, GError **error)
{
    if (!prog->name || !prog->entry || prog->ops->len == 0 || prog->options < 0 ||
        prog->options > FM_TRAILER_MOST_OPTIONS)
        return fm_fail(error, FM_ERROR_USAGE, "the prog has no name, no entry point or no calls");
    FM_EACH(const FmVariable, variable, prog->variables)
        if (!variable->name || !variable->type || !is_variable(prog, variable->home, true))
            return fm_fail(error, FM_ERROR_USAGE, "a variable of the prog has no name or type");
    FM_EACH(const FmOp, block, prog->blocks)
        if (block->kind != FM_OP_IF)
            return fm_fail(error, FM_ERROR_USAGE, "block %d of the prog is no block", block->id);
    g_autoptr(GPtrArray) ops = fm_prog_all(prog);
    FM_EACH(const FmOp, op, ops)
        if (!is_valid_op(prog, op))
            return fm_fail(error, FM_ERROR_USAGE, "operation %d of the prog is malformed", op->id);
    return true;
}

FmProg *fm_prog_of(const FmHarness *harness)
{
    g_autoptr(FmProg) prog = harness->origin == FM_ORIGIN_GENERATED && harness->plan
                                 ? fm_record_parse(&fm_prog_type, harness->plan, NULL)
                                 : NULL;
    return prog && fm_prog_validate(prog, NULL) ? g_steal_pointer(&prog) : NULL;
}
