#include "learn/instances.h"

#include "learn/callbacks.h"
#include "learn/memory.h"
#include "learn/results.h"

int fm_instances_zeroed(FmDraft *draft, const FmType *type, FmPhase phase)
{
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    bool is_class = definition && definition->is_class;
    if (is_class ? definition->is_abstract || definition->has_constructor : type->size == 0)
        return 0;
    FmType plain = *type;
    plain.is_const = false;
    int object = fm_draft_object(draft, &plain);
    FmValue *memory = fm_memory_zeroed(type);
    memory->form = is_class ? FM_FORM_OBJECT : FM_FORM_PLAIN;
    fm_draft_set(draft, phase, object, NULL, memory);
    return object;
}

bool fm_instances_suit(const FmDraft *draft, int object, const FmType *type)
{
    const FmVariable *variable = object ? fm_prog_variable(draft->prog, object) : NULL;
    return variable && variable->record &&
           fm_catalog_is_a(draft->catalog, variable->record, type->name) &&
           (type->is_const || !variable->is_const || (type->depth == 0 && !type->is_reference));
}

int fm_instances_existing(const FmDraft *draft, const FmRequest *request, const FmType *type,
                          bool may_share)
{
    for (guint i = draft->objects->len + 1; i-- > 0;) {
        int object =
            i == draft->objects->len ? request->subject : g_array_index(draft->objects, int, i);
        if (fm_instances_suit(draft, object, type) &&
            (may_share || !request->op || !fm_prog_reads(request->op, object)))
            return object;
    }
    return 0;
}

FmValue *fm_instances_pass(int object, const FmType *type)
{
    FmValue *value = fm_draft_reference(FM_VALUE_REF, object);
    value->form = type->depth == 0 ? FM_FORM_POINTEE : FM_FORM_PLAIN;
    return value;
}

FmValue *fm_instances_own_struct(FmDraft *draft, FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmType *type = &parameter->type;
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    FmWindow window = fm_window_find(definition);
    bool is_table = fm_callbacks_is_table(definition),
         is_plain = fm_results_is_plain(draft->catalog, type);
    bool is_output = !type->is_const && type->depth + type->is_reference == 1 && !is_table &&
                     (parameter->uses & (FM_USE_WRITTEN | FM_USE_CHANGED) ||
                      !request->callable->function->is_analysed);
    bool is_span = window.in && !window.out && !is_output;
    /* Where a table of readers may be left out, the library has its own. */
    if (parameter->uses & FM_USE_FREED ||
        (fm_callbacks_reader(definition) &&
         fm_roles_accepts_null(request->callable->function, parameter)) ||
        (fm_results_is_handed_out(draft->catalog, type) && !is_table && !is_span) ||
        (parameter->uses & FM_USE_ARRAY && !is_table) ||
        (!is_output && !is_table && !is_span &&
         (fm_roles_accepts_null(request->callable->function, parameter) ||
          (!is_plain && request->phase > FM_PHASE_FEED))) ||
        (draft->is_block && !is_plain && !is_span && !is_table &&
         type == fm_catalog_subject(request->callable)))
        return NULL;
    FmDraftMark mark = fm_draft_mark(draft);
    int object = fm_instances_zeroed(draft, type, request->phase);
    if (!object || (is_table && !fm_callbacks_fill(draft, object, false, true))) {
        fm_draft_rewind(draft, mark);
        return NULL;
    }
    if (is_span)
        fm_memory_attach(draft, &window, object, FM_PIECE_SECOND);
    FmValue *value = fm_instances_pass(object, type);
    if (!is_table && !is_span && parameter->uses & FM_USE_READ &&
        !(parameter->uses & FM_USE_CLEARED) && !(is_plain && is_output))
        value->witness = FM_WITNESS_GUESS;
    const FmCallable *callable = request->callable;
    const char *rival =
        request->op->made ? fm_prog_variable(draft->prog, request->op->made)->record : NULL;
    if (is_output && callable->function->result.kind != FM_TYPE_RECORD &&
        (!rival || fm_catalog_users(draft->catalog, type->name)->len >
                       fm_catalog_users(draft->catalog, rival)->len))
        request->op->made = request->product = object;
    return value;
}

FmValue *fm_instances_receive(FmDraft *draft, FmRequest *request, int position)
{
    const FmType *type = &fm_catalog_parameter(request->callable, position)->type;
    const FmPassed *passed = fm_draft_passed(request, position);
    int object = fm_draft_object(draft, type);
    fm_draft_set(draft, request->phase, object, NULL, fm_draft_constant("NULL", FM_WITNESS_BODY));
    if (request->op->made || request->callable->function->result.kind == FM_TYPE_RECORD) {
        g_array_set_size(draft->objects, draft->objects->len - 1);
        request->op->may_leak = true;
    } else {
        request->op->made = request->product = object;
        fm_draft_bind(draft, request->sighting, passed ? passed->variable : 0, object);
    }
    FmValue *address = fm_draft_reference(FM_VALUE_ADDRESS, object);
    address->form = type->is_reference ? FM_FORM_POINTEE : FM_FORM_PLAIN;
    return address;
}
