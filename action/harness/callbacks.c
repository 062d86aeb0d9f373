#include "harness/callbacks.h"

#include <string.h>

#include "harness/values.h"
#include "harness/words.h"

static const FmType *part_of(const FmType *callback, guint position)
{
    return position < callback->signature->len ? callback->signature->pdata[position] : NULL;
}

static bool is_integer(const FmType *type, int depth)
{
    return type && type->kind == FM_TYPE_INTEGER && type->depth == depth;
}

/* Its parameters are named a1, a2 and so on. One that is defined already is used again. */
static const char *define(FmDraft *draft, const FmType *callback, const char *wish,
                          const char *body)
{
    g_autoptr(GString) rest = g_string_new("(");
    for (guint i = 1; i < callback->signature->len; i++) {
        g_autofree char *name = g_strdup_printf("a%u", i);
        g_autofree char *parameter = fm_declare(part_of(callback, i)->spelling, name);
        g_string_append_printf(rest, "%s%s", i > 1 ? ", " : "", parameter);
    }
    g_string_append_printf(rest, "%s)%s", rest->len > 1 ? "" : "void", *body ? "\n{\n" : " {}");
    if (*body)
        g_string_append_printf(rest, "    %s\n}", body);
    const char *result = part_of(callback, 0)->spelling;
    FM_EACH(const FmSnippet, snippet, draft->plan->snippets) {
        g_autofree char *same = g_strconcat("static ", result, " ", snippet->name, rest->str, NULL);
        if (g_str_equal(snippet->text, same))
            return snippet->name;
    }
    FmSnippet *snippet = fm_snippet_new();
    snippet->name = g_strdup(fm_draft_name(draft, wish));
    snippet->text = g_strconcat("static ", result, " ", snippet->name, rest->str, NULL);
    g_ptr_array_add(draft->plan->snippets, snippet);
    return snippet->name;
}

/* Whether the callback is expected to fill in, or to take over, what an argument points to. */
static bool has_duty(const FmDraft *draft, const FmType *callback)
{
    for (guint i = 1; i < callback->signature->len; i++) {
        const FmType *type = part_of(callback, i);
        bool is_own = type->kind == FM_TYPE_VOID ||
                      (type->kind == FM_TYPE_RECORD &&
                       (type->size == 0 || i == 1 || fm_draft_find_object(draft, type->name)));
        if (type->depth + type->is_reference > is_own && !type->is_const)
            return true;
    }
    return false;
}

const char *fm_callbacks_handler(FmDraft *draft, const FmType *callback, const char *wish)
{
    const FmType *result = part_of(callback, 0);
    if (result->depth > 0 || has_duty(draft, callback) ||
        fm_name_has(wish, "*alloc free dealloc* cmp compar* hash fatal panic abort exit"))
        return NULL;
    int buffer = fm_roles_callback_buffer(callback);
    const char *success = fm_values_success(draft->catalog, result);
    g_autofree char *body = NULL;
    if (result->kind == FM_TYPE_VOID)
        body = g_strdup("");
    else if (success)
        body = g_strdup_printf("return %s;", success);
    else if (buffer >= 0 && is_integer(result, 0) && result->size == sizeof(size_t))
        body = g_strdup_printf("return a%d;", buffer + 1);
    else if (result->kind == FM_TYPE_INTEGER || result->kind == FM_TYPE_BOOL ||
             result->kind == FM_TYPE_BYTE)
        /* Libraries differ on whether 0 or 1 means "go on", and both are fair answers. */
        body = g_strdup_printf("return !fuzz_flag(%d);", FM_OPTION_PROCEED - 1);
    else
        return NULL;
    return define(draft, callback, *body ? "accept_event" : "ignore_event", body);
}

const char *fm_callbacks_reader(FmDraft *draft, const FmType *callback)
{
    int buffer = fm_roles_callback_buffer(callback);
    const FmType *result = part_of(callback, 0), *third = part_of(callback, buffer + 2);
    const char *success = fm_values_success(draft->catalog, result);
    g_autofree char *read = g_strdup_printf("fuzz_read(a%d, a%d)", buffer, buffer + 1);
    g_autofree char *body = NULL;
    if (is_integer(third, 0) &&
        g_str_equal(third->spelling, part_of(callback, buffer + 1)->spelling))
        body = g_strdup_printf("return a%d ? fuzz_read(a%d, a%d * a%d) / a%d : 0;", buffer + 1,
                               buffer, buffer + 1, buffer + 2, buffer + 1);
    else if (is_integer(third, 1) && result->kind != FM_TYPE_VOID)
        body = g_strdup_printf("*a%d = %s;\n    return %s;", buffer + 2, read,
                               success ? success : "!fuzz_flag(0)");
    else if (result->kind == FM_TYPE_BOOL)
        body = g_strdup_printf("return %s == (size_t)a%d;", read, buffer + 1);
    else if (is_integer(result, 0) && !is_integer(third, 0))
        body = g_strdup_printf("return %s;", read);
    return body ? define(draft, callback, "read_input", body) : NULL;
}

static bool is_reader(const FmParameter *field)
{
    int buffer = field->type.kind == FM_TYPE_FUNCTION ? fm_roles_callback_buffer(&field->type) : -1;
    return buffer >= 0 && !part_of(&field->type, buffer)->is_const &&
           fm_name_has(field->name, "read* *read");
}

bool fm_callbacks_is_table(const FmDefinition *definition)
{
    guint functions = 0;
    for (guint i = 0; definition && i < definition->fields->len; i++) {
        const FmParameter *field = definition->fields->pdata[i];
        functions += field->type.kind == FM_TYPE_FUNCTION;
    }
    return functions > 0 && functions * 2 >= definition->fields->len && !definition->is_class;
}

bool fm_callbacks_table_reads(const FmDefinition *definition)
{
    for (guint i = 0; fm_callbacks_is_table(definition) && i < definition->fields->len; i++) {
        if (is_reader(definition->fields->pdata[i]))
            return true;
    }
    return false;
}

/* Beside a reader stand functions that move about in its stream, which only a FILE would get right.
 */
static bool is_optional_beside_reader(const FmParameter *field)
{
    return field->uses & FM_USE_CHECKED || fm_name_has(field->name, "write* *write");
}

const char *fm_callbacks_table(FmDraft *draft, const FmType *type, GPtrArray *setup)
{
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    bool reads = fm_callbacks_table_reads(definition);
    g_autoptr(GPtrArray) lines = fm_strings_new();
    const char *table = fm_draft_name(draft, "callbacks");
    FM_EACH(const FmParameter, field, definition->fields) {
        if (field->type.kind != FM_TYPE_FUNCTION)
            continue;
        const char *function = NULL;
        if (is_reader(field))
            function = fm_callbacks_reader(draft, &field->type);
        else if (!reads)
            function = fm_callbacks_handler(draft, &field->type, field->name);
        if (!function && !(reads ? is_optional_beside_reader(field) : field->uses & FM_USE_CHECKED))
            return NULL;
        if (function && !reads && field->uses & FM_USE_CHECKED)
            fm_code_add(lines, "%s.%s = fuzz_flag(%d) ? NULL : %s;", table, field->name,
                        fm_draft_option(draft), function);
        else if (function)
            fm_code_add(lines, "%s.%s = %s;", table, field->name, function);
    }
    if (lines->len == 0)
        return NULL;
    /* The library may keep the pointer for longer than this block lasts. */
    fm_code_add(setup, "static %s %s;", type->target, table);
    fm_strings_add_all(setup, lines);
    return table;
}
