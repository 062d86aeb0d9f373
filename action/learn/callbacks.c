#include "learn/callbacks.h"

#include "learn/numbers.h"

static const FmType *part_of(const FmType *callback, int position)
{
    return position >= 0 && position < (int)callback->signature->len
               ? callback->signature->pdata[position]
               : NULL;
}

static bool is_integer(const FmType *type, int depth)
{
    return type && type->kind == FM_TYPE_INTEGER && type->depth == depth;
}

/* Whether it is expected to fill in, or to take over, what an argument points to. */
static bool has_duty(const FmCatalog *catalog, const FmType *callback, int buffer)
{
    for (int i = 1; i < (int)callback->signature->len; i++) {
        const FmType *type = part_of(callback, i);
        bool is_own =
            i == buffer || type->kind == FM_TYPE_VOID || type->kind == FM_TYPE_CHAR ||
            (type->kind == FM_TYPE_RECORD &&
             (type->size == 0 || i == 1 || fm_catalog_users(catalog, type->name)->len > 0));
        if (type->depth + type->is_reference > is_own && !type->is_const)
            return true;
    }
    return false;
}

bool fm_callbacks_is_device(const FmType *callback)
{
    int buffer = fm_roles_callback_buffer(callback);
    return buffer > 1 && is_integer(part_of(callback, buffer - 1), 0) &&
           is_integer(part_of(callback, buffer + 1), 0) &&
           part_of(callback, buffer - 1)->size >= 4 &&
           part_of(callback, buffer)->kind != FM_TYPE_CHAR && is_integer(part_of(callback, 0), 0) &&
           buffer + 2 == (int)callback->signature->len &&
           (buffer > 2 || part_of(callback, 1)->size > 4);
}

static void shape_transfer(FmValue *value, const FmType *callback, bool reads)
{
    int buffer = value->count = fm_roles_callback_buffer(callback);
    const FmType *result = part_of(callback, 0), *size = part_of(callback, buffer + 1),
                 *third = part_of(callback, buffer + 2);
    if (fm_callbacks_is_device(callback)) {
        value->form = reads ? FM_FORM_DEVICE_READER : FM_FORM_DEVICE_WRITER;
        value->is_paired = buffer > 2 && is_integer(part_of(callback, buffer - 2), 0);
        value->text = value->text ?: g_strdup(result->size == sizeof(size_t) ? NULL : "0");
        return;
    }
    value->form = reads ? FM_FORM_READER : FM_FORM_WRITER;
    value->is_paired = is_integer(third, 0) && size->size == sizeof(size_t) &&
                       g_str_equal(third->spelling, size->spelling) &&
                       result->kind == FM_TYPE_INTEGER;
    value->gives_count = reads && is_integer(third, 1) && size->depth == 0;
    if (!value->text &&
        (result->kind == FM_TYPE_BOOL || (value->gives_count && result->kind == FM_TYPE_INTEGER)))
        value->text = g_strdup(result->kind == FM_TYPE_BOOL ? "1" : "!(fuzz_option(0) & 1)");
}

FmValue *fm_callbacks_make(FmDraft *draft, const FmType *callback, bool reads,
                           const FmPassed *passed)
{
    const FmType *result = part_of(callback, 0);
    bool jumps = passed && passed->kind == FM_PASSED_JUMP && !draft->is_block;
    int buffer = fm_roles_callback_buffer(callback);
    reads = reads && fm_roles_is_reader(callback);
    bool counts = buffer > 0 && part_of(callback, buffer + 1)->depth == 0 &&
                  is_integer(result, 0) &&
                  (buffer > 1 || part_of(callback, buffer)->is_const ||
                   part_of(callback, buffer)->kind != FM_TYPE_VOID) &&
                  (result->size == sizeof(size_t) || !g_str_equal(result->spelling, "int") ||
                   fm_callbacks_is_device(callback));
    if (!jumps && !reads &&
        (result->depth > 0 || result->is_reference ||
         (result->kind != FM_TYPE_VOID && !fm_roles_is_number(result)) ||
         has_duty(draft->catalog, callback, buffer)))
        return NULL;
    FmValue *value =
        fm_draft_value(FM_VALUE_CALLBACK, jumps ? FM_FORM_JUMP : FM_FORM_PLAIN, FM_WITNESS_BODY);
    FM_EACH(const FmType, part, callback->signature)
        fm_strings_add(value->choices,
                       part == result && result->kind == FM_TYPE_VOID && !result->depth
                           ? "void"
                           : part->spelling,
                       NULL);
    value->text = g_strdup(fm_numbers_success(draft->catalog, result));
    if (!jumps && (reads || counts))
        shape_transfer(value, callback, reads);
    return value;
}

const FmParameter *fm_callbacks_reader(const FmDefinition *definition)
{
    for (guint i = 0; definition && !definition->is_class && i < definition->fields->len; i++) {
        const FmParameter *field = definition->fields->pdata[i];
        if (fm_roles_is_reader(&field->type))
            return field;
    }
    return NULL;
}

bool fm_callbacks_is_table(const FmDefinition *definition)
{
    guint functions = 0;
    for (guint i = 0; definition && i < definition->fields->len; i++)
        functions +=
            ((const FmParameter *)definition->fields->pdata[i])->type.kind == FM_TYPE_FUNCTION;
    return functions > 0 && functions * 2 >= definition->fields->len && !definition->is_class;
}

static bool is_set(const FmDraft *draft, int object, const char *field)
{
    g_autoptr(GPtrArray) ops = fm_prog_flatten(draft->ops);
    FM_EACH(const FmOp, op, ops)
        if (op->kind == FM_OP_SET && op->object == object && g_str_equal(op->callee, field))
            return true;
    return false;
}

bool fm_callbacks_fill(FmDraft *draft, int object, bool reads, bool is_zeroed)
{
    const FmDefinition *definition =
        fm_catalog_definition(draft->catalog, fm_prog_variable(draft->prog, object)->record);
    const FmParameter *reader = reads ? fm_callbacks_reader(definition) : NULL;
    bool has_any = false;
    FM_EACH(const FmParameter, field, definition->fields) {
        if (field->type.kind != FM_TYPE_FUNCTION || field->type.depth != 1)
            continue;
        bool is_optional = field->uses & FM_USE_CHECKED,
             is_done = is_set(draft, object, field->name);
        has_any |= is_done;
        /* Beside a reader stand functions that move about in its stream, which ours would get
         * wrong. */
        if (is_done ||
            (reader && fm_roles_callback_buffer(&field->type) < 0 && (is_optional || !is_zeroed)))
            continue;
        FmValue *callback = fm_callbacks_make(draft, &field->type, field == reader, NULL);
        if (!callback && is_zeroed && !is_optional && !reader)
            return false;
        if (callback)
            fm_draft_set(draft, FM_PHASE_SET_UP, object, field->name, callback);
        has_any |= callback != NULL;
    }
    return has_any;
}
