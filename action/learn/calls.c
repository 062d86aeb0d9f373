#include "learn/calls.h"

#include <string.h>

#include "api/names.h"
#include "learn/callbacks.h"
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

static int zeroed_object(FmDraft *draft, const FmType *type, FmPhase phase)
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

/* Lets an option choose among constructors that differ only in their numbers. */
static void add_alternatives(FmDraft *draft, const FmRequest *made, const FmCallable *user)
{
    g_autoptr(GPtrArray) others = fm_makers_alternatives(draft->catalog, made->callable, user);
    if (draft->is_block || draft->ops->pdata[draft->ops->len - 1] != made->op || !made->op->made)
        return;
    g_autoptr(FmOp) choice = fm_draft_op(draft, FM_OP_CHOOSE, made->phase);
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
            g_ptr_array_add(choice->body, op);
            mark.options = draft->prog->options;
        }
        fm_draft_rewind(draft, mark);
    }
    choice->option = choice->body->len > 0 ? fm_draft_option(draft) + 1 : 0;
    if (choice->option == 0)
        return;
    g_ptr_array_insert(choice->body, 0, g_ptr_array_steal_index(draft->ops, draft->ops->len - 1));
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
                      zeroed_object(draft, type, maker.phase));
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

static bool suits(const FmDraft *draft, int object, const FmType *type)
{
    const FmVariable *variable = object ? fm_prog_variable(draft->prog, object) : NULL;
    return variable && variable->record &&
           fm_catalog_is_a(draft->catalog, variable->record, type->name) &&
           (type->is_const || !variable->is_const || (type->depth == 0 && !type->is_reference));
}

/* One object can be both arguments of a call only where neither is changed. */
static int existing_object(const FmDraft *draft, const FmRequest *request, const FmType *type,
                           bool may_share)
{
    for (guint i = draft->objects->len + 1; i-- > 0;) {
        int object =
            i == draft->objects->len ? request->subject : g_array_index(draft->objects, int, i);
        if (suits(draft, object, type) &&
            (may_share || !request->op || !fm_prog_reads(request->op, object)))
            return object;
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
        return suits(draft, object, type) ? object : 0;
    bool is_subject = type == fm_catalog_subject(callable),
         is_new = callable->is_constructor && position == 0;
    if (is_subject && suits(draft, request->subject, type))
        object = request->subject;
    if (draft->nesting >= DEEPEST_NESTING)
        return object;
    draft->nesting++;
    FmDraftMark mark = fm_draft_mark(draft);
    if (!object && passed &&
        !suits(draft, object = repeat_making(draft, request, passed, type), type)) {
        fm_draft_rewind(draft, mark);
        object = 0;
    }
    bool is_taken = parameter && !is_subject && !type->is_const &&
                    parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED | FM_USE_STORED);
    bool is_output = parameter && !is_subject && !type->is_const && type->size > 0 &&
                     parameter->uses & FM_USE_WRITTEN &&
                     !fm_results_is_handed_out(draft->catalog, type);
    if (!object && !is_new && !(is_taken && request->phase > FM_PHASE_FEED) && !is_output)
        object = existing_object(draft, request, type,
                                 type->is_const && fm_catalog_only_reads(callable));
    if (!object && is_new)
        object = zeroed_object(draft, type, request->phase);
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

static FmValue *pass_object(int object, const FmType *type)
{
    FmValue *value = fm_draft_reference(FM_VALUE_REF, object);
    value->form = type->depth == 0 ? FM_FORM_POINTEE : FM_FORM_PLAIN;
    return value;
}

static FmValue *null_if_accepted(FmDraft *draft, const FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    if (fm_roles_accepts_null(request->callable->function, parameter))
        return fm_memory_null(parameter, fm_roles_usually_null(parameter) ? FM_WITNESS_CALLER
                                                                          : FM_WITNESS_GUESS);
    fm_draft_fail(draft, "Nothing is known to make a fit `%s` for its parameter %d.",
                  parameter->type.spelling, position + 1);
    return NULL;
}

/* A struct of the harness's own, with callbacks or bytes where it has fields for them. */
static FmValue *own_struct(FmDraft *draft, FmRequest *request, int position)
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
    int object = zeroed_object(draft, type, request->phase);
    if (!object || (is_table && !fm_callbacks_fill(draft, object, false, true))) {
        fm_draft_rewind(draft, mark);
        return NULL;
    }
    if (is_span)
        fm_memory_attach(draft, &window, object, FM_PIECE_SECOND);
    FmValue *value = pass_object(object, type);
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
        return pass_object(object, &parameter->type);
    FmValue *value = (is_subject ? passed && request->phase == FM_PHASE_FOLLOW
                                 : fm_roles_usually_null(parameter))
                         ? NULL
                         : own_struct(draft, request, position);
    /* A NULL that is merely survived would only test the check for it. */
    if (!value && is_subject && position == 0 && !fm_roles_usually_null(parameter) &&
        request->phase >= FM_PHASE_FEED &&
        g_strcmp0(callable->function->result.name, parameter->type.name) != 0)
        return fm_draft_fail(draft, "Nothing public makes the `%s` that it needs.",
                             parameter->type.spelling),
               NULL;
    return value ?: null_if_accepted(draft, request, position);
}

static FmValue *choose_object_out(FmDraft *draft, FmRequest *request, int position)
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

static FmValue *choose_callback(FmDraft *draft, FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmPassed *passed = fm_draft_passed(request, position);
    bool reads = request->phase == FM_PHASE_FEED && position == request->input;
    if (passed && passed->kind == FM_PASSED_CONSTANT && !reads)
        return fm_draft_constant(passed->text, fm_draft_witness(request->sighting));
    FmValue *callback = fm_roles_usually_null(parameter) && !reads && !passed && !draft->is_block
                            ? NULL
                            : fm_callbacks_make(draft, &parameter->type, reads, passed);
    if (!callback && (draft->is_block || passed) && !fm_roles_usually_null(parameter) &&
        request->callable->function->result.depth == 0)
        return fm_draft_fail(draft, "Its callback `%s` has duties that are not known.",
                             parameter->name),
               NULL;
    return callback ?: null_if_accepted(draft, request, position);
}

/* What an earlier call of the same caller gave, such as a length or a filled buffer. */
static FmValue *earlier_value(FmDraft *draft, const FmRequest *request, const FmPassed *passed,
                              const FmType *type)
{
    int variable = passed && passed->kind == FM_PASSED_VARIABLE && !draft->is_block
                       ? fm_draft_bound(draft, request->sighting, passed->variable)
                       : 0;
    if (!variable || (type && (type->is_reference ||
                               (type->depth > 0) !=
                                   (strchr(fm_prog_variable(draft->prog, variable)->type, '*') ||
                                    fm_prog_variable(draft->prog, variable)->record))))
        return NULL;
    FmValue *value = fm_draft_reference(FM_VALUE_REF, variable);
    value->type = type && type->depth ? fm_draft_pointer_type(type) : NULL;
    return value;
}

static FmValue *choose_argument(FmDraft *draft, FmRequest *request, int position)
{
    const FmArg *arg = &request->callable->args[position];
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmPassed *passed = fm_draft_passed(request, position);
    if (arg->kind == FM_ARG_OBJECT)
        return choose_object(draft, request, position);
    bool is_input =
        request->phase == FM_PHASE_FEED &&
        (position == request->input || (arg->partner >= 0 && arg->partner == request->input));
    const FmValue *partner = arg->partner >= 0 && arg->partner < position
                                 ? request->op->arguments->pdata[arg->partner]
                                 : NULL;
    if (passed && passed->kind == FM_PASSED_CONSTANT && g_str_equal(passed->text, "NULL") &&
        !is_input && arg->kind != FM_ARG_CAPACITY && arg->kind != FM_ARG_BUFFER &&
        arg->kind != FM_ARG_BYTES && parameter->type.depth > 0)
        return fm_memory_null(parameter, fm_draft_witness(request->sighting));
    bool may_reuse = !is_input && arg->kind != FM_ARG_BUFFER && arg->kind != FM_ARG_CAPACITY &&
                     (arg->kind != FM_ARG_LENGTH || !partner || partner->kind == FM_VALUE_REF);
    FmValue *earlier = may_reuse ? earlier_value(draft, request, passed, &parameter->type) : NULL;
    if (earlier)
        return earlier;
    if (arg->kind == FM_ARG_LENGTH && partner && partner->kind == FM_VALUE_REF)
        return fm_draft_fail(draft, "The length of what it is given is not known."), NULL;
    switch (arg->kind) {
    case FM_ARG_UNKNOWN:
        return null_if_accepted(draft, request, position);
    case FM_ARG_USER_DATA:
        return fm_memory_null(parameter, fm_roles_usually_null(parameter) ||
                                                 !(parameter->uses & FM_USE_UNCHECKED)
                                             ? FM_WITNESS_BODY
                                             : FM_WITNESS_GUESS);
    case FM_ARG_NUMBER:
        return fm_numbers_choose(draft, parameter, passed, fm_draft_witness(request->sighting));
    case FM_ARG_OBJECT_OUT:
        return choose_object_out(draft, request, position);
    case FM_ARG_READER:
    case FM_ARG_CALLBACK:
        return choose_callback(draft, request, position);
    default:
        return fm_memory_choose(draft, request, position, request->op->arguments);
    }
}

/* A further argument of a variadic function has only its caller to go by. */
static FmValue *choose_further(FmDraft *draft, FmRequest *request, int position)
{
    const FmPassed *passed = fm_draft_passed(request, position);
    FmValue *value = earlier_value(draft, request, passed, NULL);
    if (value || !passed->type)
        return value;
    if (passed->kind == FM_PASSED_ADDRESS) {
        int variable = fm_draft_variable(draft, "value", passed->type);
        if (!draft->is_block)
            fm_draft_bind(draft, request->sighting, passed->variable, variable);
        return strpbrk(passed->type, "[(") ? NULL : fm_draft_reference(FM_VALUE_ADDRESS, variable);
    }
    if (!passed->text && (strpbrk(passed->type, "*[(") || strstr(passed->type, "struct ")))
        return NULL;
    g_autofree char *text = g_strdup_printf("(%s)(%s)", passed->type, passed->text ?: "1");
    return fm_draft_constant(passed->text && *passed->text == '"' ? passed->text : text,
                             passed->text ? fm_draft_witness(request->sighting) : FM_WITNESS_GUESS);
}

/* The defaults of C++ are left to the library, unless they are the input, its length, or an enum.
 */
static int count_arguments(const FmRequest *request)
{
    const FmCallable *callable = request->callable;
    const FmCallSite *site = fm_catalog_site(request->sighting);
    int count = (int)callable->function->parameters->len;
    if (callable->function->is_variadic)
        return site ? MAX((int)site->passed->len, count) : -1;
    for (; count > 0 && fm_catalog_parameter(callable, count - 1)->has_default; count--) {
        FmArgKind kind = callable->args[count - 1].kind;
        bool follows_default = count > 1 && fm_catalog_parameter(callable, count - 2)->has_default;
        if (kind == FM_ARG_LENGTH || kind == FM_ARG_SINK ||
            (request->phase == FM_PHASE_FEED && count - 1 == request->input) ||
            (fm_catalog_parameter(callable, count - 1)->type.kind == FM_TYPE_ENUM &&
             !follows_default))
            break;
    }
    return count;
}

static bool fill(FmDraft *draft, FmRequest *request)
{
    const FmApiFunction *function = request->callable->function;
    FmOp *op = request->op;
    const FmDefinition *class = fm_catalog_definition(draft->catalog, function->owner);
    int count = count_arguments(request);
    if (request->callable->refusal || count < 0)
        return fm_draft_fail(
            draft, "%s", request->callable->refusal ?: "No caller shows its further arguments.");
    if (function->kind == FM_CALL_CONSTRUCTOR && (!class || class->is_abstract))
        return fm_draft_fail(draft, "Its class cannot be made by a caller.");
    if (function->kind == FM_CALL_METHOD) {
        op->object = fm_calls_object(draft, request, -1);
        if (!op->object && !draft->is_block)
            op->object = zeroed_object(
                draft, &(FmType){function->owner, function->owner, function->owner, FM_TYPE_RECORD},
                FM_PHASE_SET_UP);
        if (!op->object)
            return fm_draft_fail(draft, "Nothing public makes a %s to call it on.",
                                 function->owner);
    }
    for (int i = 0; i < count; i++) {
        FmValue *value = i < (int)function->parameters->len ? choose_argument(draft, request, i)
                                                            : choose_further(draft, request, i);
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
    if (!field || !suits(draft, object, &(FmType){.name = site->record, .depth = 1}) ||
        field->type.length || field == window.in_size || field == window.out_size)
        return false;
    FmValue *value = earlier_value(draft, request, passed, &field->type);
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
