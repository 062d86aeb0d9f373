#include "harness/capture_probes.h"
#include "base/scan.h"
#include "record/paths.h"

#include <string.h>

#define MOST_PARAMETERS 10 /* as WORDS in the asset */
#define MOST_PROBES 200
#define NONE (-1)

static bool is_word(const FmType *type)
{
    static const FmTypeKind kinds[] = {FM_TYPE_VOID, FM_TYPE_BOOL,    FM_TYPE_CHAR,
                                       FM_TYPE_BYTE, FM_TYPE_INTEGER, FM_TYPE_ENUM};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (type->kind == kinds[i])
            return true;
    return type->depth > 0 && !type->is_smart;
}

static bool can_wrap(const FmApiFunction *function)
{
    FM_EACH(const FmParameter, parameter, function->parameters)
        if (!is_word(&parameter->type))
            return false;
    return function->language == FM_LANGUAGE_C && function->is_linkable && !function->is_variadic &&
           function->parameters->len <= MOST_PARAMETERS && is_word(&function->result);
}

static bool is_bytes(const FmType *type)
{
    return type->depth == 1 &&
           (type->kind == FM_TYPE_CHAR || type->kind == FM_TYPE_BYTE || type->kind == FM_TYPE_VOID);
}

/* The size of the integer at `index`, behind `depth` pointers, if it could be a length; else 0. */
static int length_width(const GPtrArray *parameters, guint index, int depth)
{
    if (index >= parameters->len)
        return 0;
    const FmType *type = &((const FmParameter *)parameters->pdata[index])->type;
    bool fits = type->kind == FM_TYPE_INTEGER && type->depth == depth && type->size >= 4;
    return fits ? type->size : 0;
}

/* A stream of a compressor starts with its next input and the length of that. */
static int stream_width(const FmApi *api, const FmType *type)
{
    if (type->kind != FM_TYPE_RECORD || type->depth != 1)
        return 0;
    FM_EACH(const FmDefinition, definition, api->types)
        if (g_strcmp0(definition->name, type->name) == 0 && definition->fields->len >= 2) {
            const FmType *first = &((const FmParameter *)definition->fields->pdata[0])->type;
            return is_bytes(first) && !first->length ? length_width(definition->fields, 1, 0) : 0;
        }
    return 0;
}

/* A length follows its bytes, and a pointer to a count may stand before or after the length. */
static void add_spot(GString *spots, const FmApi *api, const GPtrArray *parameters, int index)
{
    const FmParameter *parameter = parameters->pdata[index];
    int width = stream_width(api, &parameter->type);
    if (width)
        g_string_append_printf(spots, ", {STREAM, %d, NONE, %d}", index, width);
    if (!is_bytes(&parameter->type) || (parameter->uses & (FM_USE_PATH | FM_USE_COMMAND)))
        return;

    bool count_first = length_width(parameters, index + 1, 1) > 0;
    int size = index + 1 + count_first;
    int count = count_first ? index + 1 : index + 2;
    int count_width = length_width(parameters, count, 1);
    width = length_width(parameters, size, 0);
    bool is_string = parameter->type.kind == FM_TYPE_CHAR && (parameter->uses & FM_USE_STRING);
    if (parameter->type.is_const && parameter->type.kind == FM_TYPE_CHAR && (is_string || !width))
        g_string_append_printf(spots, ", {STRING, %d}", index);
    else if (parameter->type.is_const && width)
        g_string_append_printf(spots, ", {INPUT, %d, %d, %d}", index, size, width);
    else if (!parameter->type.is_const && (width || count_first))
        g_string_append_printf(spots, ", {OUTPUT, %d, %d, %d, %d, %d}", index, width ? size : NONE,
                               width, count_width ? count : NONE, count_width);
}

GPtrArray *fm_capture_probes(const FmApi *api, const char *source)
{
    GPtrArray *probes = fm_strings_new();
    FM_EACH(const FmApiFunction, function, api->functions) {
        if (probes->len == MOST_PROBES || !can_wrap(function))
            continue;
        g_autoptr(GString) spots = g_string_new(NULL);
        for (guint i = 0; i < function->parameters->len; i++)
            add_spot(spots, api, function->parameters, i);
        /* A function that a header defines has no symbol to wrap. */
        if (fm_scan_mentions(source, function->name) &&
            !(function->path && fm_path_is_header(function->path)))
            g_ptr_array_add(probes,
                            g_strdup_printf("PROBE(__wrap_%s, __real_%s%s)", function->name,
                                            function->name, spots->len ? spots->str : ", {END}"));
    }
    return probes;
}
