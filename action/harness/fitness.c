#include "harness/fitness.h"

#include "base/text.h"

static bool is_called_on(const FmCallable *callable, const FmObject *object)
{
    return callable->function->kind == FM_CALL_METHOD
               ? !fm_callable_subject(callable, object->type->name) ||
                     g_str_equal(callable->function->owner, object->type->name)
               : callable->function->kind == FM_CALL_FUNCTION &&
                     fm_callable_subject(callable, object->type->name);
}

int fm_fitness_uses(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    return subject && callable->function->kind != FM_CALL_METHOD ? subject->uses : 0;
}

bool fm_fitness_only_reads(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    return callable->function->kind == FM_CALL_METHOD ? callable->function->is_const
                                                      : subject && subject->type.is_const;
}

bool fm_fitness_is_first(const FmCallable *callable, const char *type)
{
    const FmParameter *subject = fm_callable_subject(callable, type);
    int position = fm_callable_find(callable, FM_PART_OBJECT),
        out = fm_callable_find(callable, FM_PART_OBJECT_OUT);
    return subject && subject == callable->function->parameters->pdata[position] &&
           (out < 0 || out > position);
}

static bool takes_stream(const FmCallable *callable)
{
    FmPartKind kind = callable->input < 0 ? FM_PART_UNKNOWN : callable->parts[callable->input].kind;
    return kind > FM_PART_BYTES && kind < FM_PART_STRING;
}

bool fm_fitness_allows(const FmDraft *draft, const FmCallable *callable, const FmObject *object)
{
    const FmApiFunction *function = callable->function;
    return is_called_on(callable, object) && !function->is_deprecated && !takes_stream(callable) &&
           (function->kind != FM_CALL_METHOD ||
            fm_catalog_is_a(draft->catalog, object->type->name, function->owner)) &&
           (fm_fitness_only_reads(callable, object->type->name) ||
            !(fm_fitness_uses(callable, object->type->name) & FM_USE_FREED)) &&
           !fm_callable_initialises(callable);
}
