#include "learn/arguments.h"

#include <string.h>

#include "learn/callbacks.h"
#include "learn/instances.h"
#include "learn/memory.h"
#include "learn/numbers.h"

FmValue *fm_arguments_null(FmDraft *draft, const FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    if (fm_roles_accepts_null(request->callable->function, parameter))
        return fm_memory_null(parameter, fm_roles_usually_null(parameter) ? FM_WITNESS_CALLER
                                                                          : FM_WITNESS_GUESS);
    fm_draft_fail(draft, "Nothing is known to make a fit `%s` for its parameter %d.",
                  parameter->type.spelling, position + 1);
    return NULL;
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
    return callback ?: fm_arguments_null(draft, request, position);
}

FmValue *fm_arguments_earlier(FmDraft *draft, const FmRequest *request, const FmPassed *passed,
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

FmValue *fm_arguments_choose(FmDraft *draft, FmRequest *request, int position)
{
    const FmArg *arg = &request->callable->args[position];
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmPassed *passed = fm_draft_passed(request, position);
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
    FmValue *earlier =
        may_reuse ? fm_arguments_earlier(draft, request, passed, &parameter->type) : NULL;
    if (earlier)
        return earlier;
    if (arg->kind == FM_ARG_LENGTH && partner && partner->kind == FM_VALUE_REF)
        return fm_draft_fail(draft, "The length of what it is given is not known."), NULL;
    switch (arg->kind) {
    case FM_ARG_UNKNOWN:
        return fm_arguments_null(draft, request, position);
    case FM_ARG_USER_DATA:
        return fm_memory_null(parameter, fm_roles_usually_null(parameter) ||
                                                 !(parameter->uses & FM_USE_UNCHECKED)
                                             ? FM_WITNESS_BODY
                                             : FM_WITNESS_GUESS);
    case FM_ARG_NUMBER:
        /* The last named argument of a variadic function says what the further ones are. */
        if (request->callable->function->is_variadic && passed && passed->text &&
            position + 1 == (int)request->callable->function->parameters->len)
            return fm_draft_constant(passed->text, fm_draft_witness(request->sighting));
        return fm_numbers_choose(draft, parameter, passed, fm_draft_witness(request->sighting));
    case FM_ARG_OBJECT_OUT:
        return fm_instances_receive(draft, request, position);
    case FM_ARG_READER:
    case FM_ARG_CALLBACK:
        return choose_callback(draft, request, position);
    default:
        return fm_memory_choose(draft, request, position, request->op->arguments);
    }
}

FmValue *fm_arguments_further(FmDraft *draft, FmRequest *request, int position)
{
    const FmPassed *passed = fm_draft_passed(request, position);
    FmValue *value = fm_arguments_earlier(draft, request, passed, NULL);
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

int fm_arguments_count(const FmRequest *request)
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
