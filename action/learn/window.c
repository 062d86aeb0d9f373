#include "learn/window.h"

#include <string.h>

#include "api/names.h"
#include "learn/roles.h"

enum {
    MOST_SPAN_FIELDS = 4
};

/* The index of the next pointer to bytes that has an integer beside it, or -1. */
static int find_pair(const GPtrArray *fields, guint start, int *size)
{
    for (guint i = start; i < fields->len; i++) {
        const FmType *type = &((const FmParameter *)fields->pdata[i])->type;
        *size = i + 1 < fields->len ? (int)i + 1 : (int)i - 1;
        const FmType *count =
            *size >= (int)start ? &((const FmParameter *)fields->pdata[*size])->type : NULL;
        if (type->depth == 1 && !type->length && fm_roles_is_bytes(type) && count &&
            count->kind == FM_TYPE_INTEGER && count->depth == 0 &&
            (type->kind != FM_TYPE_VOID || strstr(count->spelling, "size_t") ||
             fm_names_suggest(((const FmParameter *)fields->pdata[*size])->name, FM_NAMES_LENGTH)))
            return (int)i;
    }
    return -1;
}

FmWindow fm_window_find(const FmDefinition *definition)
{
    int in_size = 0, out_size = 0;
    int in = definition && !definition->is_class ? find_pair(definition->fields, 0, &in_size) : -1;
    if (in < 0 || in > 1)
        return (FmWindow){0};
    const FmParameter *const *fields = (const FmParameter *const *)definition->fields->pdata;
    int out = in == 0 ? find_pair(definition->fields, 2, &out_size) : -1;
    if (out > 0 && out <= 4 && !fields[out]->type.is_const &&
        fields[out]->type.kind == fields[in]->type.kind && out_size > out)
        return (FmWindow){fields[in], fields[in_size], fields[out], fields[out_size]};
    FM_EACH(const FmParameter, field, definition->fields)
        if (field != fields[in] && field->type.depth > 0)
            return (FmWindow){0};
    /* A third field beside writable bytes is likely their capacity. */
    bool is_span = definition->fields->len <= (fields[in]->type.is_const ? MOST_SPAN_FIELDS : 2);
    return is_span ? (FmWindow){fields[in], fields[in_size]} : (FmWindow){0};
}
