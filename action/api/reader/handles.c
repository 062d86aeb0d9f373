#include "api/reader/handles.h"

#include "api/names.h"

static void demote(FmType *type, GHashTable *handles)
{
    FM_EACH(FmType, part, type->signature)
        demote(part, handles);
    if (type->is_handle && !g_hash_table_contains(handles, type->name)) {
        type->kind = FM_TYPE_VOID;
        type->is_handle = false;
    }
}

/* A typedef of a pointer to void is a handle if functions hand it out and none takes it as memory.
 */
static void demote_plain_pointers(FmApi *api)
{
    g_autoptr(GHashTable) handles = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmApiFunction, function, api->functions) {
        if (function->result.is_handle)
            g_hash_table_add(handles, function->result.name);
        FM_EACH(const FmParameter, parameter, function->parameters)
            if (parameter->type.is_handle && parameter->type.depth == 2)
                g_hash_table_add(handles, parameter->type.name);
    }
    FM_EACH(const FmApiFunction, function, api->functions) {
        for (guint i = 0; i < function->parameters->len; i++) {
            const FmParameter *parameter = function->parameters->pdata[i];
            bool is_context =
                i > 0 && parameter->uses & FM_USE_STORED && !(parameter->uses & FM_USE_READ);
            if (parameter->type.is_handle && parameter->type.depth == 1 &&
                (is_context || (i > 0 && parameter->uses & FM_USE_ARRAY)))
                g_hash_table_remove(handles, parameter->type.name);
        }
    }
    FM_EACH(FmApiFunction, function, api->functions) {
        demote(&function->result, handles);
        FM_EACH(FmParameter, parameter, function->parameters)
            demote(&parameter->type, handles);
    }
    FM_EACH(const FmDefinition, definition, api->types)
        FM_EACH(FmParameter, field, definition->fields)
            demote(&field->type, handles);
}

static bool is_bare(const FmType *type)
{
    return type->kind == FM_TYPE_VOID && type->depth == 1 && !type->is_reference;
}

static bool has_size_at(const FmApiFunction *function, guint position)
{
    const FmParameter *parameter =
        position < function->parameters->len ? function->parameters->pdata[position] : NULL;
    return parameter && parameter->type.kind == FM_TYPE_INTEGER && parameter->type.depth == 0 &&
           (parameter->uses & (FM_USE_SIZE | FM_USE_INDEX) ||
            parameter->type.size == sizeof(size_t));
}

/* An allocator is told a size, and a decoder is given data. */
static bool makes_handle(const FmApiFunction *function)
{
    for (guint i = 0; i < function->parameters->len; i++)
        if (has_size_at(function, i) &&
            ((const FmParameter *)function->parameters->pdata[i])->type.size == sizeof(size_t))
            return false;
    return function->kind == FM_CALL_FUNCTION && is_bare(&function->result) &&
           (function->ownership == FM_RESULT_FRESH ||
            (function->ownership == FM_RESULT_UNKNOWN && function->allocates));
}

static bool takes_handle(const FmApiFunction *function)
{
    const FmParameter *first = function->parameters->len ? function->parameters->pdata[0] : NULL;
    return first && function->kind == FM_CALL_FUNCTION && is_bare(&first->type) && first->uses &&
           !(first->uses & FM_USE_STRING) &&
           !(first->uses & FM_USE_ARRAY && has_size_at(function, 1));
}

static void promote(FmType *type, const char *name)
{
    char *copy = g_strdup(name);
    g_free(type->name);
    type->name = copy;
    type->kind = FM_TYPE_RECORD;
    type->is_handle = true;
    type->size = 0;
}

/* Of several makers in its header, a function goes with those whose names are most like its own. */
static void promote_user(FmApiFunction *user, const GPtrArray *makers)
{
    int most = -1;
    FM_EACH(const FmApiFunction, maker, makers)
        if (g_strcmp0(maker->header, user->header) == 0)
            most = MAX(most, fm_names_shared(maker->name, user->name));
    FmType *type = &((FmParameter *)user->parameters->pdata[0])->type;
    FM_EACH(FmApiFunction, maker, makers) {
        if (maker == user || g_strcmp0(maker->header, user->header) != 0 ||
            fm_names_shared(maker->name, user->name) < most)
            continue;
        g_autofree char *own = g_strconcat(maker->name, "_handle", NULL);
        if (!maker->result.is_handle)
            promote(&maker->result, type->is_handle ? type->name : own);
        if (!type->is_handle)
            promote(type, maker->result.name);
    }
}

/* A bare pointer to void is a handle if one function makes it, and others take it first. */
static void promote_bare_pointers(FmApi *api)
{
    g_autoptr(GPtrArray) makers = g_ptr_array_new();
    FM_EACH(FmApiFunction, function, api->functions)
        if (makes_handle(function))
            g_ptr_array_add(makers, function);
    FM_EACH(FmApiFunction, function, api->functions)
        if (takes_handle(function))
            promote_user(function, makers);
}

void fm_handles_settle(FmApi *api)
{
    demote_plain_pointers(api);
    promote_bare_pointers(api);
}
