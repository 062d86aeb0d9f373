#include "learn/draft.h"

#include <string.h>

#include "api/names.h"
#include "prog/trailer.h"

FmDraft *fm_draft_new(FmCatalog *catalog, FmProg *prog)
{
    FmDraft draft = {catalog, prog, prog->ops, g_array_new(FALSE, FALSE, sizeof(FmBinding)),
                     g_array_new(FALSE, FALSE, sizeof(int))};
    return g_memdup2(&draft, sizeof draft);
}

void fm_draft_free(FmDraft *draft)
{
    g_array_unref(draft->bindings);
    g_array_unref(draft->objects);
    g_free(draft->problem);
    g_free(draft);
}

FmDraftMark fm_draft_mark(const FmDraft *draft)
{
    return (FmDraftMark){draft->ops->len,     draft->prog->variables->len, draft->bindings->len,
                         draft->objects->len, draft->prog->options,        draft->arguments};
}

void fm_draft_rewind(FmDraft *draft, FmDraftMark mark)
{
    g_ptr_array_set_size(draft->ops, (int)mark.ops);
    g_ptr_array_set_size(draft->prog->variables, (int)mark.variables);
    g_array_set_size(draft->bindings, mark.bindings);
    g_array_set_size(draft->objects, mark.objects);
    draft->prog->options = mark.options;
    draft->arguments = mark.arguments;
}

bool fm_draft_fail(FmDraft *draft, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_free(draft->problem);
    draft->problem = g_strdup_vprintf(format, values);
    va_end(values);
    return false;
}

FmOp *fm_draft_op(FmDraft *draft, FmOpKind kind, FmPhase phase)
{
    FmOp *op = fm_op_new();
    op->kind = kind;
    op->phase = draft->is_block ? FM_PHASE_BLOCK : phase;
    op->witness = FM_WITNESS_BODY;
    op->id = ++draft->prog->last_id;
    return op;
}

FmOp *fm_draft_add(FmDraft *draft, FmOpKind kind, FmPhase phase)
{
    FmOp *op = fm_draft_op(draft, kind, phase);
    g_ptr_array_add(draft->ops, op);
    return op;
}

FmOp *fm_draft_set(FmDraft *draft, FmPhase phase, int variable, const char *field, FmValue *value)
{
    FmOp *op = fm_draft_add(draft, FM_OP_SET, phase);
    *(field ? &op->object : &op->result) = variable;
    op->callee = g_strdup(field);
    g_ptr_array_add(op->arguments, value);
    return op;
}

/* The number at its end keeps it apart from the library's own names. */
int fm_draft_variable(FmDraft *draft, const char *wish, const char *type)
{
    g_autofree char *stem = g_ascii_strdown(wish && *wish ? wish : "value", -1);
    stem[MIN(strcspn(stem, "<"), 24)] = '\0';
    FmVariable *variable = fm_variable_new();
    variable->name = g_strdup_printf("%s_v%u",
                                     g_strcanon(stem, G_CSET_a_2_z G_CSET_DIGITS, '_') +
                                         strspn(stem, "_" G_CSET_DIGITS),
                                     draft->prog->variables->len + 1);
    variable->type = g_strdup(type);
    g_ptr_array_add(draft->prog->variables, variable);
    return (int)draft->prog->variables->len;
}

char *fm_draft_pointer_type(const FmType *type)
{
    if (type->kind == FM_TYPE_FUNCTION ||
        (type->is_handle && type->depth == 1 && !type->is_reference))
        return g_strdup(type->spelling);
    bool has_star = strchr(type->target, '*') != NULL;
    return g_strconcat(
        type->is_const && !has_star && !g_str_has_prefix(type->target, "const ") ? "const " : "",
        type->target, has_star ? "*" : " *", NULL);
}

int fm_draft_object(FmDraft *draft, const FmType *type)
{
    g_autofree char *spelling = type->is_smart ? g_strconcat(type->name, " *", NULL)
                                : type->depth + type->is_reference == 2
                                    ? g_strdup(type->target)
                                    : fm_draft_pointer_type(type);
    g_autofree char *plain = g_strndup(type->name, strcspn(type->name, "<"));
    int number = fm_draft_variable(draft, fm_names_unqualified(plain), spelling);
    FmVariable *variable = fm_prog_variable(draft->prog, number);
    variable->record = g_strdup(type->name);
    variable->is_const = type->is_const;
    g_array_append_val(draft->objects, number);
    return number;
}

int fm_draft_option(FmDraft *draft)
{
    if (draft->is_block)
        return draft->arguments++ % FM_TRAILER_ARGUMENTS;
    return draft->prog->options < FM_TRAILER_MOST_OPTIONS ? draft->prog->options++ : -1;
}

FmValue *fm_draft_value(FmValueKind kind, FmForm form, FmWitness witness)
{
    FmValue *value = fm_value_new();
    value->kind = kind;
    value->form = form;
    value->witness = witness;
    return value;
}

FmValue *fm_draft_constant(const char *text, FmWitness witness)
{
    FmValue *value = fm_draft_value(
        FM_VALUE_CONST, g_str_equal(text, "NULL") ? FM_FORM_NULL : FM_FORM_PLAIN, witness);
    value->text = g_strdup(text);
    return value;
}

FmValue *fm_draft_reference(FmValueKind kind, int variable)
{
    FmValue *value = fm_draft_value(kind, FM_FORM_PLAIN, FM_WITNESS_BODY);
    value->variable = variable;
    return value;
}

void fm_draft_bind(FmDraft *draft, FmSighting sighting, int theirs, int ours)
{
    FmBinding binding = {sighting.usage, theirs, ours};
    if (sighting.usage && theirs)
        g_array_append_val(draft->bindings, binding);
}

int fm_draft_bound(const FmDraft *draft, FmSighting sighting, int theirs)
{
    for (guint i = draft->bindings->len; i-- > 0;) {
        const FmBinding *binding = &g_array_index(draft->bindings, FmBinding, i);
        if (binding->usage == sighting.usage && binding->theirs == theirs)
            return binding->ours;
    }
    return 0;
}

const FmPassed *fm_draft_passed(const FmRequest *request, int position)
{
    const FmCallSite *site = fm_catalog_site(request->sighting);
    return site && position < (int)site->passed->len ? site->passed->pdata[position] : NULL;
}

FmWitness fm_draft_witness(FmSighting sighting)
{
    return !sighting.usage             ? FM_WITNESS_BODY
           : sighting.usage->is_traced ? FM_WITNESS_TRACE
                                       : FM_WITNESS_CALLER;
}

bool fm_draft_is_used_later(FmSighting sighting, int theirs)
{
    for (guint i = sighting.index + 1; sighting.usage && i < sighting.usage->sites->len; i++)
        if (fm_catalog_mentions(sighting.usage->sites->pdata[i], theirs))
            return true;
    return false;
}

static char *place_of(FmSighting sighting)
{
    const FmCallSite *site = fm_catalog_site(sighting);
    char *place = !site        ? NULL
                  : site->line ? g_strdup_printf("%s:%d", sighting.usage->path, site->line)
                               : g_strdup(sighting.usage->path);
    return place ? g_strdelimit(place, "*\n\r\\", '_') : NULL;
}

void fm_draft_name_call(const FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    FmOp *op = request->op;
    g_autofree char *scope = function->owner ? g_strconcat(function->owner, "::", NULL) : NULL;
    op->callee =
        g_strdup(function->kind == FM_CALL_CONSTRUCTOR     ? function->owner
                 : function->kind == FM_CALL_FUNCTION      ? function->name
                 : g_str_has_prefix(function->name, scope) ? function->name + strlen(scope)
                                                           : fm_names_unqualified(function->name));
    op->function = g_strdup(function->name);
    op->signature = g_strdup(function->signature);
    op->witness = fm_draft_witness(request->sighting);
    op->place = place_of(request->sighting);
}
