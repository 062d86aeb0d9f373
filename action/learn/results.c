#include "learn/results.h"

#include <string.h>

#include "api/names.h"
#include "base/scan.h"
#include "learn/memory.h"
#include "learn/numbers.h"

bool fm_results_is_handed_out(const FmCatalog *catalog, const FmType *type)
{
    bool is_allocated = false;
    FM_EACH(const FmCallable, maker, fm_catalog_makers(catalog, type->name)) {
        const FmApiFunction *function = maker->function;
        if (maker->is_constructor && maker->firsts > 0)
            return false;
        is_allocated |= function->result.depth > 0 && function->ownership != FM_RESULT_BORROWED &&
                        g_strcmp0(function->result.name, type->name) == 0;
    }
    return is_allocated;
}

bool fm_results_is_plain(const FmCatalog *catalog, const FmType *type)
{
    const FmDefinition *definition = fm_catalog_definition(catalog, type->name);
    if (!definition || definition->is_class || fm_results_is_handed_out(catalog, type))
        return false;
    FM_EACH(const FmParameter, field, definition->fields)
        if (!fm_roles_is_number(&field->type) || field->type.depth > (field->type.length > 0))
            return false;
    return true;
}

/* How many of the callers of `maker` go on to give what it made to `taker`. */
static int count_handovers(const FmCallable *maker, const FmCallable *taker, int position)
{
    int count = 0;
    for (guint i = 0; i < maker->sightings->len; i++) {
        FmSighting sighting = g_array_index(maker->sightings, FmSighting, i);
        const FmCallSite *made = fm_catalog_site(sighting);
        for (guint at = sighting.index + 1; at < sighting.usage->sites->len; at++) {
            const FmCallSite *site = sighting.usage->sites->pdata[at];
            int variable = position < (int)site->passed->len
                               ? ((const FmPassed *)site->passed->pdata[position])->variable
                               : 0;
            const FmPassed *first =
                made->passed->len && !maker->is_constructor ? made->passed->pdata[0] : NULL;
            if (g_strcmp0(site->signature, taker->function->signature) == 0 &&
                fm_catalog_mentions(made, variable) &&
                (!first || first->variable != variable || first->kind == FM_PASSED_ADDRESS)) {
                count++;
                break;
            }
        }
    }
    return count;
}

static int find_object(const FmDraft *draft, const char *type, int unwanted)
{
    for (guint i = draft->objects->len; i-- > 0;) {
        int object = g_array_index(draft->objects, int, i);
        const FmVariable *variable = fm_prog_variable(draft->prog, object);
        if (object != unwanted && g_str_equal(variable->record, type))
            return variable->home ?: object;
    }
    return 0;
}

static FmValue *destructor_argument(FmDraft *draft, const FmCallable *destructor, int position,
                                    int object)
{
    const FmParameter *parameter = fm_catalog_parameter(destructor, position);
    FmArgKind kind = destructor->args[position].kind;
    int other = kind == FM_ARG_OBJECT ? find_object(draft, parameter->type.name, object) : 0;
    if (other && parameter->type.depth == 1 && !(parameter->uses & FM_USE_FREED))
        return fm_draft_reference(FM_VALUE_REF, other);
    if (kind == FM_ARG_NUMBER)
        return fm_draft_constant(parameter->examples->len ? parameter->examples->pdata[0] : "0",
                                 FM_WITNESS_BODY);
    if (kind == FM_ARG_VALUE_OUT && parameter->type.depth == 1)
        return fm_memory_zeroed(&parameter->type);
    return fm_roles_accepts_null(destructor->function, parameter) ||
                   (kind == FM_ARG_OBJECT_OUT && position > 0)
               ? fm_memory_null(parameter, FM_WITNESS_BODY)
               : NULL;
}

static FmOp *call_destructor(FmDraft *draft, const FmCallable *destructor, int position, int object)
{
    g_autoptr(FmOp) op = fm_draft_op(draft, FM_OP_CALL, FM_PHASE_FOLLOW);
    op->callee = g_strdup(destructor->function->name);
    op->function = g_strdup(destructor->function->name);
    op->signature = g_strdup(destructor->function->signature);
    for (int i = 0; i < (int)destructor->function->parameters->len; i++) {
        const FmType *type = &fm_catalog_parameter(destructor, i)->type;
        FmValue *value =
            i == position
                ? fm_draft_reference(type->depth == 2 ? FM_VALUE_ADDRESS : FM_VALUE_REF, object)
                : destructor_argument(draft, destructor, i, object);
        if (!value)
            return NULL;
        if (i == position && type->depth == 0)
            value->form = FM_FORM_POINTEE;
        g_ptr_array_add(op->arguments, value);
    }
    return g_steal_pointer(&op);
}

/* `is_ours` says that the harness allocated the struct, so that only what is in it may be freed. */
static int score_destructor(const FmCallable *destructor, int position, const FmRequest *maker,
                            bool is_ours)
{
    const FmParameter *parameter = fm_catalog_parameter(destructor, position);
    bool frees = parameter->type.depth == 2 || parameter->uses & FM_USE_FREED;
    int handovers = maker ? count_handovers(maker->callable, destructor, position) : 0;
    bool is_container = position == 0 && destructor->function->parameters->len > 1 && !frees &&
                        destructor->args[1].kind >= FM_ARG_OBJECT_OUT &&
                        destructor->args[1].kind <= FM_ARG_OBJECT;
    if (!destructor->is_destructor || (frees && is_ours && handovers == 0) || is_container ||
        (position > 0 && !(parameter->uses & (FM_USE_FREED | FM_USE_EMPTIED))))
        return 0;
    return 40 + (frees != is_ours ? 12 : 0) + 30 * MIN(handovers, 2) +
           MIN(destructor->lasts, 3) * 3 - 6 * position -
           (int)destructor->function->parameters->len +
           (fm_names_suggest(destructor->function->name, FM_NAMES_DESTROY) ? 8 : 0) +
           (maker ? 2 * fm_names_shared(destructor->function->name, maker->callable->function->name)
                  : 0);
}

static FmOp *plain_destructor(FmDraft *draft, const char *callee, int object)
{
    FmOp *op = fm_draft_op(draft, FM_OP_CALL, FM_PHASE_FOLLOW);
    op->callee = g_strdup(callee);
    g_ptr_array_add(op->arguments, fm_draft_reference(FM_VALUE_REF, object));
    return op;
}

FmOp *fm_results_destructor(FmDraft *draft, int object, const FmRequest *maker, bool is_ours)
{
    const char *type = fm_prog_variable(draft->prog, object)->record;
    FmOp *best = NULL;
    int best_score = 0;
    FM_EACH(const FmCallable, destructor, fm_catalog_users(draft->catalog, type)) {
        for (int i = 0; destructor->is_destructor && i < (int)destructor->function->parameters->len;
             i++) {
            int score = g_strcmp0(fm_catalog_parameter(destructor, i)->type.name, type) == 0
                            ? score_destructor(destructor, i, maker, is_ours)
                            : 0;
            /* Of two, the one that calls the other counts references first. */
            if (score > 0 && best && score + 10 > best_score &&
                fm_graph_reaches(fm_catalog_graph(draft->catalog), destructor->function->name,
                                 best->function) &&
                !is_ours)
                score = MAX(score, best_score + 1);
            FmOp *op = score > best_score ? call_destructor(draft, destructor, i, object) : NULL;
            if (op) {
                fm_op_free(best);
                best = op;
                best_score = score;
            }
        }
    }
    return best;
}

/* For memory that is no object: the library's own `free`, or else the system's. */
static FmOp *memory_destructor(FmDraft *draft, int variable, const FmCallable *maker)
{
    FM_EACH(const FmCallable, destructor, fm_catalog_all(draft->catalog)) {
        int last = (int)destructor->function->parameters->len - 1;
        const FmParameter *parameter =
            last == 0 || last == 1 ? fm_catalog_parameter(destructor, last) : NULL;
        if (!parameter || !(parameter->uses & FM_USE_FREED) || destructor->refusal ||
            parameter->type.depth != 1 || destructor->function->result.depth > 0 ||
            destructor->function->kind != FM_CALL_FUNCTION ||
            !(parameter->type.kind == FM_TYPE_VOID ||
              count_handovers(maker, destructor, last) > 0) ||
            (last == 1 && destructor->args[0].kind != FM_ARG_OBJECT))
            continue;
        FmOp *op = call_destructor(draft, destructor, last, variable);
        if (op)
            return op;
    }
    /* In C++ it could as well have come from new[]. */
    return maker->function->may_throw ? NULL : plain_destructor(draft, "free", variable);
}

static bool callers_destroy(const FmDraft *draft, const FmCallable *maker, const char *type)
{
    FM_EACH(const FmCallable, destructor, fm_catalog_users(draft->catalog, type))
        for (int i = 0; destructor->is_destructor && i < (int)destructor->function->parameters->len;
             i++)
            if (g_strcmp0(fm_catalog_parameter(destructor, i)->type.name, type) == 0 &&
                count_handovers(maker, destructor, i) * 3 > (int)maker->sightings->len)
                return true;
    return false;
}

static void own(FmDraft *draft, FmRequest *request, int object, bool is_result)
{
    const FmCallable *callable = request->callable;
    const FmApiFunction *function = callable->function;
    FmVariable *variable = fm_prog_variable(draft->prog, object);
    bool is_fresh = is_result ? function->ownership == FM_RESULT_FRESH
                              : function->allocates && !fm_catalog_subject(callable);
    bool is_alone = !fm_catalog_subject(callable) &&
                    !(is_result && function->ownership == FM_RESULT_BORROWED) && !draft->is_block;
    variable->is_borrowed =
        variable->is_const ||
        !(is_fresh || is_alone || callers_destroy(draft, callable, variable->record));
    if (variable->is_borrowed) {
        request->op->may_leak = function->ownership != FM_RESULT_BORROWED;
        return;
    }
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, variable->record);
    FmOp *op = request->op;
    op->destructor = fm_results_destructor(draft, object, request, false);
    if (!op->destructor && is_fresh && definition && definition->is_class &&
        !fm_catalog_subject(callable))
        op->destructor = plain_destructor(draft, "delete ", object);
    op->may_leak = !op->destructor;
}

static void take_object(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    const FmType *type = &function->result;
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    FmOp *op = request->op;
    op->result = op->made = request->product = fm_draft_object(draft, type);
    op->take = type->is_smart                                                ? FM_TAKE_SMART
               : type->is_reference                                          ? FM_TAKE_ADDRESS
               : type->depth                                                 ? FM_TAKE_PLAIN
               : function->may_throw || (definition && definition->is_class) ? FM_TAKE_CLASS
                                                                             : FM_TAKE_STRUCT;
    if (op->take == FM_TAKE_PLAIN)
        own(draft, request, op->result, true);
    else if (op->take == FM_TAKE_STRUCT && function->allocates &&
             (!fm_catalog_subject(request->callable) ||
              callers_destroy(draft, request->callable, type->name)))
        op->destructor = fm_results_destructor(draft, op->result, request, true);
    else
        fm_prog_variable(draft->prog, op->result)->is_borrowed = request->phase > FM_PHASE_FEED;
    op->is_optional = request->phase == FM_PHASE_FOLLOW && !request->repeats;
}

/* The variable of the one length that the call gives beside its bytes, or 0. */
static int stated_length(const FmRequest *request)
{
    int length = 0, count = 0;
    for (guint i = 0; i < request->op->arguments->len; i++) {
        const FmValue *value = request->op->arguments->pdata[i];
        if (value->kind != FM_VALUE_ADDRESS || i >= request->callable->function->parameters->len)
            continue;
        const FmType *type = &fm_catalog_parameter(request->callable, (int)i)->type;
        count++;
        length = type->kind == FM_TYPE_INTEGER && type->size == sizeof(size_t) &&
                         type->depth + type->is_reference == 1
                     ? value->variable
                     : 0;
    }
    return count == 0 ? 0 : count == 1 && length ? length : -1;
}

static void take_memory(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    const FmType *type = &function->result;
    FmOp *op = request->op;
    g_autofree char *spelling = fm_draft_pointer_type(type);
    op->result = fm_draft_variable(draft, "result", spelling);
    op->is_optional = !request->repeats;
    if (function->ownership == FM_RESULT_FRESH && !type->is_const) {
        op->destructor = memory_destructor(draft, op->result, request->callable);
        op->made = op->destructor ? op->result : 0;
    }
    op->may_leak = !op->destructor && function->ownership != FM_RESULT_BORROWED;
    int length = stated_length(request);
    bool has_buffer = fm_catalog_position(request->callable, FM_ARG_BYTES) >= 0 ||
                      fm_catalog_position(request->callable, FM_ARG_BUFFER) >= 0 ||
                      fm_catalog_position(request->callable, FM_ARG_SPACE) >= 0;
    if (length < 0 || !fm_roles_is_bytes(type) ||
        (length == 0 &&
         (type->kind != FM_TYPE_CHAR || has_buffer || function->ownership != FM_RESULT_FRESH)))
        return;
    FmOp *check = fm_draft_add(draft, FM_OP_CHECK, request->phase);
    check->is_optional = true;
    g_ptr_array_add(check->arguments, fm_draft_reference(FM_VALUE_REF, op->result));
    if (length)
        g_ptr_array_add(check->arguments, fm_draft_reference(FM_VALUE_REF, length));
}

static void take_status(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    const FmCallSite *site = fm_catalog_site(request->sighting);
    FmOp *op = request->op;
    bool is_number = fm_roles_is_number(&function->result) && function->result.depth == 0 &&
                     function->result.kind != FM_TYPE_FLOAT;
    op->test = fm_numbers_test(draft->catalog, function);
    if (site && site->test && is_number &&
        !(function->result.kind == FM_TYPE_ENUM && function->may_throw) &&
        (!op->test || (request->repeats && !site->branch[0] && g_str_has_prefix(site->test, ">"))))
        fm_text_set(&op->test, site->test);
    /* The caller compares the result with how much it asked for, and we ask for another amount. */
    if (op->test && fm_catalog_position(request->callable, FM_ARG_COUNT) >= 0 &&
        fm_scan_has("^(>=?|==) \\d\\d", op->test))
        fm_text_set(&op->test, "> 0");
    if (site && is_number && !draft->is_block &&
        fm_draft_is_used_later(request->sighting, site->result))
        op->result = fm_draft_variable(draft, "result", function->result.target);
    /* A question about an object has no wrong answer. */
    op->is_optional = request->phase == FM_PHASE_FOLLOW && !request->repeats && !op->made &&
                      fm_catalog_only_reads(request->callable);
}

void fm_results_take(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    const FmType *type = &function->result;
    const FmCallSite *site = fm_catalog_site(request->sighting);
    FmOp *op = request->op;
    if (function->kind == FM_CALL_CONSTRUCTOR) {
        op->take = FM_TAKE_NEW;
        op->result = op->made = request->product =
            fm_draft_object(draft, &request->callable->own_type);
        op->destructor = plain_destructor(draft, "delete ", op->result);
    } else if (op->made && !op->destructor && fm_prog_reads(op, op->made)) {
        op->destructor = fm_results_destructor(draft, op->made, request, true);
        op->may_leak = !op->destructor;
        take_status(draft, request);
    } else if (op->made) {
        own(draft, request, op->made, false);
        take_status(draft, request);
    } else if (type->kind == FM_TYPE_RECORD && type->depth + type->is_reference <= 1 &&
               (type->size || type->depth || type->is_reference)) {
        take_object(draft, request);
    } else if (type->depth == 1 && !type->is_reference &&
               (fm_roles_is_bytes(type) || fm_roles_is_number(type))) {
        take_status(draft, request);
        take_memory(draft, request);
    } else {
        take_status(draft, request);
        op->may_leak = type->depth > 0;
    }
    if (site && op->result)
        fm_draft_bind(draft, request->sighting, site->result, op->result);
}
