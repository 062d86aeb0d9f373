#include "learn/calls.h"

#include <string.h>

#include "api/names.h"
#include "learn/arguments.h"
#include "learn/callbacks.h"
#include "learn/instances.h"
#include "learn/makers.h"
#include "learn/memory.h"
#include "learn/numbers.h"
#include "learn/results.h"

enum {
    DEEPEST_NESTING = 4,
    MOST_MAKERS_TRIED = 6,
    MOST_ALTERNATIVES = 8,
    MOST_SETTINGS = 16,
    LARGEST_SETTING = 600 /* lines, of one that may talk to a peer */
};

bool fm_calls_is_on_path(const FmCallSite *site, const FmCallSite *main)
{
    return g_str_has_prefix(main->branch, site->branch);
}

static bool is_made_by(const FmCatalog *catalog, const FmCallSite *site, int variable)
{
    const FmCallable *callable = fm_catalog_find(catalog, site->signature);
    for (guint i = 0; callable && i < MIN(site->passed->len, callable->function->parameters->len);
         i++)
        if (((const FmPassed *)site->passed->pdata[i])->variable == variable &&
            callable->args[i].kind == FM_ARG_OBJECT_OUT && !callable->is_destructor)
            return true;
    return site->result == variable;
}

/* Where another constructor is a shorthand for this one, its numbers are there to be chosen. */
static void vary_numbers(FmDraft *draft, const FmCallable *callable, FmOp *op)
{
    for (guint i = 0; i < MIN(op->arguments->len, callable->function->parameters->len); i++) {
        FmValue *value = op->arguments->pdata[i];
        if (callable->args[i].kind != FM_ARG_NUMBER || value->kind != FM_VALUE_CONST ||
            !g_ascii_isdigit(*value->text))
            continue;
        op->arguments->pdata[i] = fm_numbers_control(
            draft, FM_FORM_NUMBER, fm_catalog_parameter(callable, (int)i)->type.target,
            &(GPtrArray){(void **)&value->text, 1}, value->witness);
        fm_value_free(value);
    }
}

/* Lets an option choose among constructors that differ only in their numbers. */
static void add_alternatives(FmDraft *draft, const FmRequest *made, const FmCallable *user)
{
    g_autoptr(GPtrArray) others = fm_makers_alternatives(draft->catalog, made->callable, user);
    if (draft->is_block || draft->ops->pdata[draft->ops->len - 1] != made->op || !made->op->made)
        return;
    g_autoptr(FmOp) choice = fm_draft_op(draft, FM_OP_CHOOSE, made->phase);
    bool has_general = false;
    FM_EACH(FmCallable, other, others) {
        FmDraftMark mark = fm_draft_mark(draft);
        FmRequest request = {other, FM_PHASE_SET_UP, fm_makers_sighting(other, user),
                             other->is_constructor ? made->op->made : 0, -1};
        if (choice->body->len < MOST_ALTERNATIVES && fm_calls_add(draft, &request) &&
            draft->ops->len == mark.ops + 1 &&
            g_strcmp0(request.op->destructor ? request.op->destructor->callee : NULL,
                      made->op->destructor ? made->op->destructor->callee : NULL) == 0) {
            FmOp *op = g_ptr_array_steal_index(draft->ops, mark.ops);
            op->result = made->op->result;
            op->made = made->op->made;
            g_clear_pointer(&op->destructor, fm_op_free);
            op->witness =
                other->is_constructor && !request.sighting.usage ? FM_WITNESS_GUESS : op->witness;
            /* A shorthand for another constructor gives way to that one. */
            bool is_general =
                !has_general && request.sighting.usage &&
                fm_graph_reaches(fm_catalog_graph(draft->catalog), made->callable->function->name,
                                 other->function->name);
            g_ptr_array_insert(choice->body, is_general ? 0 : -1, op);
            if (is_general)
                vary_numbers(draft, other, op);
            has_general |= is_general;
            mark.options = draft->prog->options;
        }
        fm_draft_rewind(draft, mark);
    }
    choice->option = choice->body->len > 0 ? fm_draft_option(draft) + 1 : 0;
    if (choice->option == 0)
        return;
    FmOp *first = g_ptr_array_steal_index(draft->ops, draft->ops->len - 1);
    if (has_general) {
        ((FmOp *)choice->body->pdata[0])->destructor = g_steal_pointer(&first->destructor);
        fm_op_free(first);
    } else {
        g_ptr_array_insert(choice->body, 0, first);
    }
    g_ptr_array_add(draft->ops, g_steal_pointer(&choice));
}

static bool was_repeated(const FmDraft *draft, FmSighting sighting)
{
    return fm_draft_bound(draft, sighting, -1 - (int)sighting.index) != 0;
}

/* Whether a site only prepares its object: it reads no data, and makes and ends nothing. */
static bool is_setting(const FmCatalog *catalog, const FmCallSite *site, const FmRequest *user)
{
    const FmCallable *callable = fm_catalog_find(catalog, site->signature);
    if (!callable)
        return true;
    FmArgKind input = callable->input < 0 ? FM_ARG_UNKNOWN : callable->args[callable->input].kind;
    const FmPassed *data = callable->input >= 0 && callable->input < (int)site->passed->len
                               ? site->passed->pdata[callable->input]
                               : NULL;
    return site->is_jump_target ||
           (callable != user->callable && !callable->is_destructor &&
            !fm_catalog_only_reads(callable) &&
            !(callable->function->reads_stream && callable->function->writes_stream &&
              callable->reach > LARGEST_SETTING && !callable->is_constructor) &&
            (!input || (input == FM_ARG_READER && user->phase > FM_PHASE_FEED) ||
             (input == FM_ARG_TEXT && data && data->kind == FM_PASSED_CONSTANT &&
              callable->reach * 2 < user->callable->reach)));
}

/* What a call needs is made during set-up, unless the call comes after the input was fed. */
static FmPhase making_phase(const FmRequest *user)
{
    return user->phase > FM_PHASE_FEED ? user->phase : FM_PHASE_SET_UP;
}

/* Makes a caller's variable as the caller did, with the settings that it got before the request's
 * site. */
static int repeat_making(FmDraft *draft, const FmRequest *user, const FmPassed *passed,
                         const FmType *type)
{
    const GPtrArray *sites = user->sighting.usage->sites;
    const FmCallSite *main = fm_catalog_site(user->sighting);
    guint start = user->sighting.index;
    while (start > 0 && !is_made_by(draft->catalog, sites->pdata[start - 1], passed->variable))
        start--;
    FmRequest maker = {
        .phase = making_phase(user), .sighting = {user->sighting.usage, start - 1}, .input = -1};
    if (start > 0) {
        maker.callable =
            fm_catalog_find(draft->catalog, fm_catalog_site(maker.sighting)->signature);
        bool needs_data = maker.callable && maker.callable->input >= 0 &&
                          maker.callable->args[maker.callable->input].kind < FM_ARG_STRING;
        if (!maker.callable || needs_data || maker.callable->refusal ||
            was_repeated(draft, maker.sighting) || !fm_calls_repeat(draft, &maker))
            return 0;
        maker.op->is_optional = false;
        add_alternatives(draft, &maker, user->callable);
    } else if (passed->is_declared) {
        fm_draft_bind(draft, user->sighting, passed->variable,
                      fm_instances_zeroed(draft, type, maker.phase));
    }
    int object = fm_draft_bound(draft, user->sighting, passed->variable);
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint i = start; object && i < user->sighting.index && done->len < MOST_SETTINGS; i++) {
        const FmCallSite *site = sites->pdata[i];
        FmRequest setting = {fm_catalog_find(draft->catalog, site->signature),
                             maker.phase,
                             {user->sighting.usage, i},
                             .input = -1};
        if (!fm_catalog_mentions(site, passed->variable) || !fm_calls_is_on_path(site, main) ||
            was_repeated(draft, setting.sighting) ||
            (setting.callable && setting.callable->function->parameters->len < 3 &&
             g_ptr_array_find(done, setting.callable, NULL)))
            continue;
        bool is_repeated =
            is_setting(draft->catalog, site, user) && fm_calls_repeat(draft, &setting);
        /* A second object that lacks part of its set-up is not worth the doubt that it brings. */
        if (!is_repeated && user->phase == FM_PHASE_FOLLOW && setting.callable &&
            setting.callable != user->callable && !setting.callable->is_destructor &&
            !fm_catalog_only_reads(setting.callable))
            return 0;
        if (is_repeated && setting.callable) {
            g_ptr_array_add(done, setting.callable);
            setting.op->is_optional |= !setting.op->made && !site->test &&
                                       setting.op->kind == FM_OP_CALL &&
                                       !setting.callable->is_constructor;
        }
    }
    return object;
}

static int make_by_type(FmDraft *draft, const FmRequest *user, const FmType *type)
{
    g_autoptr(GPtrArray) makers = fm_makers_rank(draft->catalog, type->name, user->callable);
    for (guint i = 0; i < MIN(makers->len, MOST_MAKERS_TRIED); i++) {
        FmDraftMark mark = fm_draft_mark(draft);
        FmRequest request = {makers->pdata[i], making_phase(user), .input = -1};
        const FmVariable *made = fm_calls_add(draft, &request) && request.product
                                     ? fm_prog_variable(draft->prog, request.product)
                                     : NULL;
        if (made && g_str_equal(made->record, type->name) && (type->is_const || !made->is_const)) {
            request.op->is_optional = false;
            add_alternatives(draft, &request, user->callable);
            return request.product;
        }
        fm_draft_rewind(draft, mark);
    }
    return 0;
}

int fm_calls_object(FmDraft *draft, FmRequest *request, int position)
{
    const FmCallable *callable = request->callable;
    const FmParameter *parameter = position < 0 ? NULL : fm_catalog_parameter(callable, position);
    const FmType *type = parameter ? &parameter->type : &callable->own_type;
    const FmCallSite *site = fm_catalog_site(request->sighting);
    const FmPassed *passed =
        position < 0 ? site ? &site->object : NULL : fm_draft_passed(request, position);
    if (draft->is_block || (passed && passed->kind != FM_PASSED_VARIABLE))
        passed = NULL;
    int object = passed ? fm_draft_bound(draft, request->sighting, passed->variable) : 0;
    if (object)
        return fm_instances_suit(draft, object, type) ? object : 0;
    bool is_subject = type == fm_catalog_subject(callable),
         is_new = callable->is_constructor && position == 0;
    if (is_subject && fm_instances_suit(draft, request->subject, type))
        object = request->subject;
    if (draft->nesting >= DEEPEST_NESTING)
        return object;
    draft->nesting++;
    FmDraftMark mark = fm_draft_mark(draft);
    if (!object && passed &&
        !fm_instances_suit(draft, object = repeat_making(draft, request, passed, type), type)) {
        fm_draft_rewind(draft, mark);
        object = 0;
    }
    bool is_taken = parameter && !is_subject && !type->is_const &&
                    parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED | FM_USE_STORED);
    bool is_output = parameter && !is_subject && !type->is_const && type->size > 0 &&
                     parameter->uses & FM_USE_WRITTEN &&
                     !fm_results_is_handed_out(draft->catalog, type);
    if (!object && !is_new && !(is_taken && request->phase > FM_PHASE_FEED) && !is_output)
        object = fm_instances_existing(draft, request, type,
                                       type->is_const && fm_catalog_only_reads(callable));
    if (!object && is_new)
        object = fm_instances_zeroed(draft, type, request->phase);
    if (!object &&
        !((draft->is_block || (passed && request->phase == FM_PHASE_FOLLOW)) && is_subject) &&
        !(parameter && !is_subject && fm_roles_usually_null(parameter)) &&
        !(is_output && (parameter->uses & FM_USE_CLEARED || !(parameter->uses & FM_USE_READ))))
        object = make_by_type(draft, request, type);
    draft->nesting--;
    if (passed && object)
        fm_draft_bind(draft, request->sighting, passed->variable, object);
    return object;
}

static FmValue *choose_object(FmDraft *draft, FmRequest *request, int position)
{
    const FmCallable *callable = request->callable;
    const FmParameter *parameter = fm_catalog_parameter(callable, position);
    const FmPassed *passed = fm_draft_passed(request, position);
    bool is_subject = &parameter->type == fm_catalog_subject(callable);
    g_autoptr(GPtrArray) names = fm_strings_new();
    if (passed && passed->kind == FM_PASSED_CONSTANT && !(is_subject && request->subject))
        fm_strings_add(names, passed->text, NULL);
    if (!(is_subject && request->subject) && !fm_strings_contain(names, "NULL") &&
        !fm_roles_usually_null(parameter) && !(passed && passed->variable)) {
        FM_EACH(const char, example, parameter->examples)
            fm_strings_add_once(names, example);
        for (guint i = 0; names->len > 0 && i < parameter->constants->len; i++)
            fm_strings_add_once(names, parameter->constants->pdata[i]);
    }
    /* Those objects are the whole library's, and later inputs would get them changed. */
    if (draft->is_block && is_subject && parameter->uses & FM_USE_WRITTEN)
        g_ptr_array_set_size(names, 0);
    g_autofree char *pointer = parameter->type.depth ? fm_draft_pointer_type(&parameter->type)
                                                     : g_strdup(parameter->type.target);
    if (names->len > 0 && !g_ascii_isdigit(*(char *)names->pdata[0]))
        return fm_numbers_control(draft, FM_FORM_CHOICE, pointer, names, FM_WITNESS_CALLER);
    guint variables = draft->prog->variables->len;
    int object = fm_calls_object(draft, request, position);
    bool is_filled = object > (int)variables && passed && passed->is_declared &&
                     !parameter->type.is_const && parameter->uses & FM_USE_WRITTEN &&
                     ((const FmOp *)draft->ops->pdata[draft->ops->len - 1])->result == object &&
                     callable->function->result.kind != FM_TYPE_RECORD;
    if (object &&
        ((callable->is_constructor && position == 0) || (is_filled && !request->op->made)))
        request->op->made = request->product = object;
    if (object)
        return fm_instances_pass(object, &parameter->type);
    FmValue *value = (is_subject ? passed && request->phase == FM_PHASE_FOLLOW
                                 : fm_roles_usually_null(parameter))
                         ? NULL
                         : fm_instances_own_struct(draft, request, position);
    /* A NULL that is merely survived would only test the check for it. */
    if (!value && is_subject && position == 0 && !fm_roles_usually_null(parameter) &&
        request->phase >= FM_PHASE_FEED &&
        g_strcmp0(callable->function->result.name, parameter->type.name) != 0)
        return fm_draft_fail(draft, "Nothing public makes the `%s` that it needs.",
                             parameter->type.spelling),
               NULL;
    return value ?: fm_arguments_null(draft, request, position);
}

/* A caller gets a number, such as a width, by asking the library first. So does the harness. */
static void repeat_question(FmDraft *draft, const FmRequest *user, int position)
{
    const FmPassed *passed = fm_draft_passed(user, position);
    if (draft->is_block || user->phase != FM_PHASE_FOLLOW || !passed ||
        passed->kind != FM_PASSED_VARIABLE || draft->nesting >= DEEPEST_NESTING ||
        fm_draft_bound(draft, user->sighting, passed->variable))
        return;
    for (FmSighting at = user->sighting; at.index-- > 0;) {
        const FmCallSite *site = fm_catalog_site(at);
        FmRequest question = {fm_catalog_find(draft->catalog, site->signature), user->phase, at,
                              .input = -1};
        bool answers = site->result == passed->variable;
        FM_EACH(const FmPassed, other, site->passed)
            answers |= other->kind == FM_PASSED_ADDRESS && other->variable == passed->variable;
        if (!answers)
            continue;
        int subject = question.callable ? fm_catalog_subject_at(question.callable, site) : 0;
        draft->nesting++;
        if (subject && fm_draft_bound(draft, at, subject) && question.callable->input < 0 &&
            fm_calls_repeat(draft, &question))
            question.op->is_optional = !question.op->test;
        draft->nesting--;
        return;
    }
}

static bool fill(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    FmOp *op = request->op;
    const FmDefinition *class = fm_catalog_definition(draft->catalog, function->owner);
    int count = fm_arguments_count(request);
    if (request->callable->refusal || count < 0)
        return fm_draft_fail(
            draft, "%s", request->callable->refusal ?: "No caller shows its further arguments.");
    if (function->kind == FM_CALL_CONSTRUCTOR && (!class || class->is_abstract))
        return fm_draft_fail(draft, "Its class cannot be made by a caller.");
    if (function->kind == FM_CALL_METHOD) {
        op->object = fm_calls_object(draft, request, -1);
        if (!op->object && !draft->is_block)
            op->object = fm_instances_zeroed(
                draft, &(FmType){function->owner, function->owner, function->owner, FM_TYPE_RECORD},
                FM_PHASE_SET_UP);
        if (!op->object)
            return fm_draft_fail(draft, "Nothing public makes a %s to call it on.",
                                 function->owner);
    }
    for (int i = 0; i < count; i++) {
        if (i < (int)function->parameters->len && request->callable->args[i].kind == FM_ARG_NUMBER)
            repeat_question(draft, request, i);
        FmValue *value = i >= (int)function->parameters->len
                             ? fm_arguments_further(draft, request, i)
                         : request->callable->args[i].kind == FM_ARG_OBJECT
                             ? choose_object(draft, request, i)
                             : fm_arguments_choose(draft, request, i);
        if (!value)
            return i < (int)function->parameters->len
                       ? false
                       : fm_draft_fail(draft, "Its further arguments cannot be made.");
        g_ptr_array_add(op->arguments, value);
    }
    fm_draft_name_call(request);
    return true;
}

bool fm_calls_add(FmDraft *draft, FmRequest *request)
{
    FmDraftMark mark = fm_draft_mark(draft);
    g_autoptr(FmOp) op = request->op = fm_draft_op(draft, FM_OP_CALL, request->phase);
    fm_draft_bind(draft, request->sighting, -1 - (int)request->sighting.index, 1);
    if (!fill(draft, request)) {
        fm_draft_rewind(draft, mark);
        request->op = NULL;
        return false;
    }
    g_ptr_array_add(draft->ops, g_steal_pointer(&op));
    const FmCallSite *site = fm_catalog_site(request->sighting);
    if (site && site->is_jump_target && !draft->is_block)
        request->op->kind = FM_OP_GUARD;
    else
        fm_results_take(draft, request);
    return true;
}

static bool repeat_assignment(FmDraft *draft, FmRequest *request)
{
    const FmCallSite *site = fm_catalog_site(request->sighting);
    const FmPassed *passed = site->passed->pdata[0];
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, site->record);
    int object = fm_draft_bound(draft, request->sighting, site->object.variable);
    const FmParameter *field = NULL;
    for (guint i = 0; definition && i < definition->fields->len; i++)
        if (g_str_equal(((const FmParameter *)definition->fields->pdata[i])->name, site->field))
            field = definition->fields->pdata[i];
    FmWindow window = fm_window_find(definition);
    if (!field || !fm_instances_suit(draft, object, &(FmType){.name = site->record, .depth = 1}) ||
        field->type.length || field == window.in_size || field == window.out_size)
        return false;
    FmValue *value = fm_arguments_earlier(draft, request, passed, &field->type);
    if (!value && field->type.kind == FM_TYPE_FUNCTION && passed->kind >= FM_PASSED_FUNCTION)
        value = fm_callbacks_make(draft, &field->type, field == fm_callbacks_reader(definition),
                                  passed);
    else if (!value && fm_roles_is_number(&field->type) && field->type.depth == 0)
        value = fm_numbers_choose(draft, field, passed, fm_draft_witness(request->sighting));
    else if (!value && passed->kind == FM_PASSED_CONSTANT)
        value = fm_draft_constant(passed->text, fm_draft_witness(request->sighting));
    else if (!value && passed->kind == FM_PASSED_VARIABLE && field->type.kind == FM_TYPE_RECORD &&
             field->type.depth == 1 && draft->nesting < DEEPEST_NESTING) {
        draft->nesting++;
        FmCallable *callable = fm_catalog_all(draft->catalog)->pdata[0];
        int inner = repeat_making(draft, &(FmRequest){callable, request->phase, request->sighting},
                                  passed, &field->type);
        draft->nesting--;
        value = inner ? fm_draft_reference(FM_VALUE_REF, inner) : NULL;
    }
    if (!value)
        return false;
    request->op = fm_draft_set(draft, request->phase, object, field->name, value);
    request->op->witness = fm_draft_witness(request->sighting);
    fm_draft_bind(draft, request->sighting, -1 - (int)request->sighting.index, 1);
    return true;
}

bool fm_calls_repeat(FmDraft *draft, FmRequest *request)
{
    if (was_repeated(draft, request->sighting))
        return false;
    return request->callable
               ? fm_calls_add(draft, request)
               : fm_catalog_site(request->sighting)->field && repeat_assignment(draft, request);
}
