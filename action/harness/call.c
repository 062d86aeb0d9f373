#include "harness/call.h"

#include <string.h>

#include "harness/callbacks.h"
#include "harness/fitness.h"
#include "harness/memory.h"
#include "harness/objects.h"
#include "harness/values.h"
#include "harness/words.h"

typedef struct {
    FmDraft *draft;
    FmCall *call;
    const FmObject *passed[16]; /* by position, the objects that were made beforehand */
    bool has_subject;           /* the subject has been passed */
} Planning;

static const FmParameter *parameter_at(const FmCall *call, guint position)
{
    return call->callable->function->parameters->pdata[position];
}

static bool is_allocator(const FmParameter *parameter)
{
    return (parameter->type.name && fm_name_has(parameter->type.name, "alloc* mem memory hooks")) ||
           fm_name_has(parameter->name, "alloc* hooks");
}

static bool has_named_examples(const FmParameter *parameter)
{
    return parameter->examples->len > 0 && !fm_roles_usually_null(parameter);
}

static bool is_context(const FmCall *call, guint position)
{
    return !call->subject && call->callable->function->kind != FM_CALL_METHOD &&
           (int)position == fm_callable_find(call->callable, FM_PART_OBJECT) &&
           !(fm_callable_initialises(call->callable) && position == 0);
}

static bool has_no_parent(const FmCall *call, guint position)
{
    return position == 0 && !call->subject && call->stage != FM_STAGE_FOLLOW &&
           fm_callable_takes_parent(call->callable);
}

/* Whether the object for a parameter should come from one of the library's own makers. */
static bool wants_maker(const Planning *planning, guint position)
{
    const FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    const FmDefinition *definition =
        fm_catalog_definition(planning->draft->catalog, parameter->type.name);
    bool is_optional = fm_roles_accepts_null(call->callable->function, parameter);
    if ((call->subject && g_str_equal(call->subject->type->name, parameter->type.name)) ||
        has_no_parent(call, position) ||
        (fm_callable_initialises(call->callable) && position == 0) ||
        has_named_examples(parameter) || (is_optional && is_allocator(parameter)) ||
        fm_callbacks_table_reads(definition))
        return false;
    if (call->stage == FM_STAGE_FOLLOW || call->stage == FM_STAGE_CONFIGURE)
        return !fm_draft_find_object(planning->draft, parameter->type.name) &&
               !(parameter->uses & (FM_USE_ADOPTED | FM_USE_FREED)) && parameter->type.size > 0 &&
               (!(parameter->uses & FM_USE_STORED) ||
                fm_words_any(call->callable->words, "search match exec find")) &&
               !fm_roles_usually_null(parameter);
    return !fm_roles_usually_null(parameter) ||
           (is_context(call, position) && position == 0 && call->stage == FM_STAGE_FEED);
}

static void make_objects(Planning *planning)
{
    FmDraft *draft = planning->draft;
    FmCall *call = planning->call;
    for (guint i = 0; i < call->callable->function->parameters->len; i++) {
        const FmType *type = &parameter_at(call, i)->type;
        if (call->callable->parts[i].kind != FM_PART_OBJECT || !wants_maker(planning, i))
            continue;
        if (call->stage != FM_STAGE_CREATE || draft->nesting > 0)
            planning->passed[i] = fm_draft_find_object(draft, type->name);
        bool may_fill = type->size > 0 && !type->is_const && (i > 0 || call->subject);
        if (!planning->passed[i])
            planning->passed[i] = fm_objects_make(draft, type, call->callable, may_fill);
    }
}

static void add_release(FmDraft *draft, FmCall *call, const FmObject *object, bool is_fresh)
{
    char *release = fm_objects_release(draft, object, call->callable);
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, object->type->name);
    bool is_class = definition && definition->is_class;
    if (!release && object->is_pointer && is_fresh && is_class)
        release = g_strdup_printf("delete %s;", object->name);
    else if (!release && !is_class && !fm_objects_is_plain(draft->catalog, object->type))
        call->step->may_leak = true;
    if (!release && object->is_pointer && is_fresh && !call->callable->function->may_throw)
        release = g_strdup_printf("free(%s);", object->name);
    if (release)
        g_ptr_array_insert(call->step->releases, 0, release);
}

/* Where a call fills in both a parser's state and a value, the API works on the value. */
static bool has_more_uses(const FmDraft *draft, const FmObject *object, const FmObject *other)
{
    return !other || (!other->is_pointer && fm_name_has(other->type->name, "parser") &&
                      fm_catalog_users(draft->catalog, object->type->name)->len >
                          fm_catalog_users(draft->catalog, other->type->name)->len);
}

/* A struct of the harness's own, for the call to set up or fill in. */
static bool fill_zeroed(Planning *planning, guint position, FmArgument *argument)
{
    FmDraft *draft = planning->draft;
    FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, parameter->type.name);
    bool is_plain = fm_objects_is_plain(draft->catalog, &parameter->type);
    bool is_span = call->stage == FM_STAGE_FEED && call->callable->input < 0 &&
                   !planning->has_subject && fm_memory_window(definition).in;
    bool is_output =
        !parameter->type.is_const && parameter->type.depth + parameter->type.is_reference == 1;
    bool is_written = parameter->uses & FM_USE_WRITTEN || !call->callable->function->is_analysed;
    if (parameter->type.size == 0 || parameter->uses & FM_USE_FREED ||
        (definition && (definition->is_abstract || definition->has_constructor)) ||
        (call->stage == FM_STAGE_FOLLOW &&
         (parameter->uses & FM_USE_STORED || !is_output || !is_written)) ||
        (!is_output && !is_plain && !is_span &&
         fm_roles_accepts_null(call->callable->function, parameter)))
        return false;
    FmObject *object = fm_draft_add_object(draft, &parameter->type, false, call->callable);
    g_ptr_array_add(call->step->setup,
                    fm_draft_declare_zeroed(draft, parameter->type.target, object->name));
    argument->text = fm_object_as(object, &parameter->type);
    bool initialises = fm_callable_initialises(call->callable) && position == 0;
    if (is_span) {
        FmWindow window = fm_memory_window(definition);
        fm_memory_attach(&window, object, call->step->setup);
        planning->has_subject = true;
        return true;
    }
    if (parameter->uses & FM_USE_ARRAY)
        argument->doubt = FM_DOUBT_ROOM;
    else if (!initialises && !is_plain && parameter->uses & FM_USE_READ)
        argument->doubt = FM_DOUBT_NULL;
    if (is_output) {
        add_release(draft, call, object, false);
        if (!fm_name_has(parameter->type.name, "err*") &&
            has_more_uses(draft, object, call->product))
            call->product = object;
    }
    return true;
}

static bool fill_null(Planning *planning, guint position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(planning->call, position);
    if (!fm_roles_accepts_null(planning->call->callable->function, parameter))
        return fm_draft_fail(planning->draft,
                             "Nothing is known to make a fit `%s` for its parameter %u.",
                             parameter->type.spelling, position + 1);
    argument->text = g_strdup("NULL");
    if (!fm_roles_usually_null(parameter) && !is_allocator(parameter))
        argument->doubt = FM_DOUBT_NULL;
    return true;
}

static const FmObject *existing_object(Planning *planning, guint position)
{
    const FmCall *call = planning->call;
    const FmType *type = &parameter_at(call, position)->type;
    /* What a method wants beside its object is seldom that object again, but a part of it. */
    if (call->callable->function->kind == FM_CALL_METHOD && call->stage == FM_STAGE_FOLLOW &&
        !fm_words_any(call->callable->words, "equal* compar*") &&
        fm_draft_find_object(planning->draft, type->name) == call->subject)
        return NULL;
    if (call->subject && g_str_equal(call->subject->type->name, type->name)) {
        bool is_first = !planning->has_subject;
        planning->has_subject = true;
        /* In copy(to, from), one object cannot be both. */
        bool is_shared = type->is_const && fm_fitness_only_reads(call->callable, type->name);
        return is_first || is_shared ? call->subject : NULL;
    }
    if (planning->passed[position] || call->stage != FM_STAGE_FOLLOW)
        return planning->passed[position];
    bool is_taken_over = parameter_at(call, position)->uses & (FM_USE_STORED | FM_USE_FREED);
    return is_taken_over ? NULL : fm_draft_find_object(planning->draft, type->name);
}

/* Whether a pointer to a struct stands for an array of them, as `filter *filters` does. */
static bool is_list(const FmParameter *parameter)
{
    size_t length = strlen(parameter->name);
    g_autofree char *singular = g_strndup(parameter->name, length ? length - 1 : 0);
    bool is_plural = length > 3 && parameter->name[length - 1] == 's' &&
                     fm_name_has(parameter->type.name, singular);
    return parameter->type.depth == 1 && parameter->type.size > 0 && is_plural;
}

static bool fill_object(Planning *planning, guint position, FmArgument *argument)
{
    FmDraft *draft = planning->draft;
    FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    const FmObject *object = existing_object(planning, position);
    if (is_list(parameter) && !(object && object->is_pointer) && !has_named_examples(parameter) &&
        !fm_roles_usually_null(parameter) &&
        !fm_callbacks_is_table(fm_catalog_definition(draft->catalog, parameter->type.name)))
        return fm_draft_fail(draft,
                             "It takes a list of `%s`, and nothing says how long or how it ends.",
                             parameter->type.target);
    if (object && (parameter->type.is_const || !object->is_const)) {
        argument->text = fm_object_as(object, &parameter->type);
        return true;
    }
    bool is_optional = fm_roles_accepts_null(call->callable->function, parameter);
    if (has_named_examples(parameter)) {
        fm_values_choose_named(draft, parameter, argument);
        return true;
    }
    if ((is_optional && is_allocator(parameter)) || has_no_parent(call, position))
        return fill_null(planning, position, argument);
    if (fm_callbacks_is_table(fm_catalog_definition(draft->catalog, parameter->type.name))) {
        const char *table = fm_callbacks_table(draft, &parameter->type, call->step->setup);
        if (!table)
            return fill_null(planning, position, argument);
        argument->text = g_strconcat(parameter->type.depth ? "&" : "", table, NULL);
        return true;
    }
    bool is_subject_type =
        call->subject && g_str_equal(call->subject->type->name, parameter->type.name);
    if (!is_subject_type && !(fm_roles_usually_null(parameter) && !is_context(call, position)) &&
        fill_zeroed(planning, position, argument))
        return true;
    /* A NULL that is merely survived would only test the check for it. */
    if ((call->stage == FM_STAGE_FOLLOW || (position == 0 && call->stage == FM_STAGE_FEED)) &&
        !fm_roles_usually_null(parameter))
        return fm_draft_fail(draft, "Nothing public makes the `%s` that it needs.",
                             parameter->type.spelling);
    return fill_null(planning, position, argument);
}

/* Whether it returns a copy of the one object that it takes. */
static bool duplicates(const FmCallable *callable)
{
    int objects = callable->function->kind == FM_CALL_METHOD;
    FM_EACH(const FmParameter, parameter, callable->function->parameters)
        objects += parameter->type.depth > 0 || parameter->type.is_reference;
    return objects == 1 && callable->function->result.kind == FM_TYPE_RECORD &&
           fm_words_any(callable->words, "dup duplicate copy clone");
}

/* Whether what the call gives is the caller's to free. */
static bool gives_ownership(const FmCall *call, bool is_result)
{
    const FmCallable *callable = call->callable;
    const FmApiFunction *function = callable->function;
    bool is_fresh = is_result && function->ownership == FM_RESULT_FRESH;
    if (is_result && call->subject && duplicates(callable))
        return true;
    if (is_result && function->ownership == FM_RESULT_BORROWED)
        return call->stage == FM_STAGE_FEED && fm_objects_callers_release(callable);
    if (call->stage == FM_STAGE_CREATE || (call->stage == FM_STAGE_FEED && !call->subject))
        return true;
    if (fm_words_any(callable->words, "add append insert set peek find lookup"))
        return false;
    bool copies = fm_words_any(callable->words, fm_words_print) ||
                  fm_words_any(callable->words, "dup* copy clone to new create*");
    return (is_fresh && (copies || call->stage != FM_STAGE_FOLLOW) &&
            function->kind != FM_CALL_METHOD) ||
           (is_fresh && fm_words_any(callable->words, "clone")) ||
           ((is_fresh || !is_result || copies) && fm_objects_callers_release(callable));
}

static void fill_object_out(Planning *planning, guint position, FmArgument *argument)
{
    FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    FmObject *object = fm_draft_add_object(planning->draft, &parameter->type, true, call->callable);
    object->is_const = parameter->type.is_const;
    g_autofree char *declaration = fm_declare(parameter->type.target, object->name);
    fm_code_add(call->step->setup, "%s = NULL;", declaration);
    argument->text = g_strconcat(parameter->type.is_reference ? "" : "&", object->name, NULL);
    if (call->product || object->is_const || fm_name_has(parameter->type.name, "err*")) {
        call->step->may_leak |= !object->is_const;
        g_ptr_array_set_size(planning->draft->objects, planning->draft->objects->len - 1);
        return;
    }
    call->product = object;
    fm_text_set(&call->step->guard, object->name);
    if (gives_ownership(call, false))
        add_release(planning->draft, call, object, false);
    else
        call->step->may_leak = true;
}

/* Memory that comes back through a pointer to a pointer. */
static bool fill_value_out(Planning *planning, guint position, FmArgument *argument)
{
    FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    if (!fm_memory_fill_output(planning->draft, call, position, argument))
        return false;
    if (parameter->type.depth != 2 || parameter->type.is_const ||
        fm_name_has(parameter->name, "*end* rest next tail cur* pos"))
        return true;
    char *release = fm_objects_callers_release(call->callable) ||
                            fm_name_has(parameter->name, "out* dst dest result")
                        ? fm_objects_release_memory(planning->draft, argument->text + 1,
                                                    parameter->type.target, call->callable)
                        : NULL;
    if (release && gives_ownership(call, false))
        g_ptr_array_add(call->step->releases, g_steal_pointer(&release));
    g_free(release);
    call->step->may_leak = true;
    return true;
}

static bool fill_callback(Planning *planning, guint position, FmArgument *argument)
{
    const FmCall *call = planning->call;
    const FmParameter *parameter = parameter_at(call, position);
    if (call->stage == FM_STAGE_FOLLOW && fm_roles_usually_null(parameter))
        return fill_null(planning, position, argument);
    const char *after_verb = strstr(call->callable->words, " set ");
    const char *wish = after_verb         ? after_verb + strlen(" set ")
                       : *parameter->name ? parameter->name
                                          : "event";
    argument->text = g_strdup(fm_callbacks_handler(planning->draft, &parameter->type, wish));
    if (!argument->text && call->stage == FM_STAGE_CONFIGURE)
        return false;
    return argument->text || fill_null(planning, position, argument);
}

static bool fill_argument(Planning *planning, guint position, FmArgument *argument)
{
    FmDraft *draft = planning->draft;
    FmCall *call = planning->call;
    FmPartKind kind = call->callable->parts[position].kind;
    if (kind >= FM_PART_BYTES && kind <= FM_PART_FINAL)
        return fm_memory_fill_input(draft, call, position, argument);
    if (kind >= FM_PART_BUFFER && kind <= FM_PART_SINK)
        return fm_memory_fill_output(draft, call, position, argument);
    if (kind >= FM_PART_ENUM)
        return fm_values_fill(draft, call->callable, position, call->stage, argument);
    switch (kind) {
    case FM_PART_VALUE_OUT:
        return fill_value_out(planning, position, argument);
    case FM_PART_OBJECT_OUT:
        fill_object_out(planning, position, argument);
        return true;
    case FM_PART_OBJECT:
        return fill_object(planning, position, argument);
    case FM_PART_CALLBACK:
        return fill_callback(planning, position, argument);
    case FM_PART_USER_DATA:
        argument->text = g_strdup("NULL");
        argument->doubt = FM_DOUBT_NULL;
        return true;
    default:
        return (call->stage != FM_STAGE_FOLLOW ||
                fm_roles_usually_null(parameter_at(call, position))) &&
               fill_null(planning, position, argument);
    }
}

/* How many arguments to write: the defaults of C++ are left to the library, unless we need them. */
static guint count_arguments(const FmCall *call)
{
    guint count = call->callable->function->parameters->len;
    for (; count > 0 && parameter_at(call, count - 1)->has_default; count--) {
        FmPartKind kind = call->callable->parts[count - 1].kind;
        /* To pass an enum, we would have to guess the defaults before it. */
        bool follows_default = count > 1 && parameter_at(call, count - 2)->has_default &&
                               call->callable->parts[count - 2].kind > FM_PART_ENUM;
        if (kind == FM_PART_LENGTH || kind == FM_PART_SINK ||
            (kind == FM_PART_ENUM && !follows_default) ||
            (call->stage == FM_STAGE_FEED && (int)count - 1 == call->callable->input))
            break;
    }
    return count;
}

static void take_object(FmDraft *draft, FmCall *call)
{
    const FmApiFunction *function = call->callable->function;
    const FmType *type = &function->result;
    FmObject *object = fm_draft_add_object(draft, type, type->depth > 0, call->callable);
    object->is_const = type->is_const && (type->depth > 0 || type->is_reference);
    call->product = object;
    const char *automatic = type->is_reference ? "auto &" : "auto";
    call->step->result = fm_declare(function->may_throw && !type->depth ? automatic
                                    : type->is_smart                    ? "auto"
                                                                        : type->spelling,
                                    object->name);
    fm_text_set(&call->step->guard, type->depth ? object->name : NULL);
    if (type->is_smart || type->is_reference || object->is_const)
        return;
    if (gives_ownership(call, true) || (type->depth == 0 && call->stage != FM_STAGE_FOLLOW))
        add_release(draft, call, object, function->ownership == FM_RESULT_FRESH);
    else
        call->step->may_leak = function->ownership != FM_RESULT_BORROWED;
}

static void take_result(FmDraft *draft, FmCall *call)
{
    const FmApiFunction *function = call->callable->function;
    const FmType *type = &function->result;
    if (type->kind == FM_TYPE_RECORD && type->depth <= 1 && !(type->depth && type->is_reference) &&
        (!call->product || type->depth) && !fm_name_has(type->name, "status result err*")) {
        take_object(draft, call);
        return;
    }
    call->step->test = fm_values_test(draft->catalog, function);
    if (type->depth == 0 || function->ownership == FM_RESULT_BORROWED)
        return;
    call->step->may_leak = true;
    bool is_owned =
        (function->ownership == FM_RESULT_FRESH || fm_objects_callers_release(call->callable)) &&
        gives_ownership(call, true) && !type->is_const;
    if (!is_owned || type->depth > 1 || type->kind == FM_TYPE_FILE)
        return;
    const char *name = fm_draft_name(draft, "result");
    char *release = fm_objects_release_memory(draft, name, type->spelling, call->callable);
    if (!release)
        return;
    call->step->may_leak = false;
    call->step->result = fm_declare(type->spelling, name);
    fm_text_set(&call->step->guard, name);
    g_ptr_array_add(call->step->releases, release);
}

static bool set_callee(FmDraft *draft, FmCall *call)
{
    const FmApiFunction *function = call->callable->function;
    if (function->kind == FM_CALL_FUNCTION) {
        call->step->callee = g_strdup(function->name);
    } else if (function->kind == FM_CALL_METHOD) {
        if (!call->subject || (call->subject->is_const && !function->is_const))
            return fm_draft_fail(draft, "Nothing public makes a %s to call it on.",
                                 function->owner);
        call->step->callee =
            g_strconcat(call->subject->name, call->subject->is_pointer ? "->" : ".",
                        fm_name_unqualified(function->name), NULL);
    } else {
        const FmDefinition *definition = fm_catalog_definition(draft->catalog, function->owner);
        if (!definition || definition->is_abstract)
            return fm_draft_fail(draft, "Its class cannot be made by a caller.");
        call->product =
            fm_draft_add_object(draft, &call->callable->own_type, false, call->callable);
        call->step->callee = fm_declare(function->owner, call->product->name);
    }
    return true;
}

bool fm_call_add(FmDraft *draft, FmCall *call)
{
    const FmApiFunction *function = call->callable->function;
    Planning planning = {draft, call, .has_subject = function->kind == FM_CALL_METHOD};
    if (function->parameters->len > G_N_ELEMENTS(planning.passed))
        return fm_draft_fail(draft, "It takes too many arguments.");
    make_objects(&planning);

    FmStep *step = call->step = fm_step_new();
    step->stage = call->stage;
    step->function = g_strdup(function->name);
    step->signature = g_strdup(function->signature);
    fm_draft_enter(draft, step);
    g_ptr_array_add(draft->used, call->callable);
    for (guint i = 0; i < count_arguments(call); i++) {
        FmArgument *argument = fm_argument_new();
        argument->parameter = g_strdup(parameter_at(call, i)->name);
        g_ptr_array_add(step->arguments, argument);
        if (!fill_argument(&planning, i, argument))
            return false;
    }
    if (!set_callee(draft, call))
        return false;
    if (function->kind != FM_CALL_CONSTRUCTOR)
        take_result(draft, call);
    /* What the call was handed, and may have filled in, is worth a look too. */
    for (guint i = 0; i < function->parameters->len && !call->product; i++) {
        if (planning.passed[i] && !parameter_at(call, i)->type.is_const &&
            call->stage != FM_STAGE_CREATE)
            call->product = planning.passed[i];
    }
    if (!call->product && call->stage == FM_STAGE_CREATE)
        call->product = call->subject;
    return true;
}

bool fm_call_try(FmDraft *draft, FmCall *call)
{
    FmMark mark = fm_draft_mark(draft);
    if (fm_call_add(draft, call))
        return true;
    fm_draft_rewind(draft, mark);
    return false;
}
