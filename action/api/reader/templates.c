#include "api/reader/templates.h"

#include <string.h>

#include "api/reader/declarations.h"
#include "base/scan.h"

typedef struct {
    FmHeaders *headers;
    FmFacts *facts;
    const char *header;
    const char *owner;
    guint added;
} Instance;

/* The parameters of a template, and of the function that it may be. */
typedef struct {
    int types;
    int values;
    int without_default;
    GArray *arguments; /* CXCursor */
} Shape;

static void shape_clear(Shape *shape)
{
    g_array_unref(shape->arguments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shape, shape_clear)

static bool has_default(CXCursor parameter)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(parameter);
    CXToken *tokens;
    unsigned count;
    clang_tokenize(unit, clang_getCursorExtent(parameter), &tokens, &count);
    bool found = false;
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *text = fm_cursor_take_string(clang_getTokenSpelling(unit, tokens[i]));
        found |= g_str_equal(text, "=");
    }
    clang_disposeTokens(unit, tokens, count);
    return found;
}

static bool note_part(const FmCursorNode *node, void *data)
{
    Shape *shape = data;
    bool is_value = node->kind == CXCursor_NonTypeTemplateParameter;
    if (node->kind == CXCursor_ParmDecl) {
        g_array_append_val(shape->arguments, node->cursor);
    } else if (is_value || node->kind == CXCursor_TemplateTypeParameter ||
               node->kind == CXCursor_TemplateTemplateParameter) {
        shape->values += is_value;
        shape->types += !is_value;
        shape->without_default += !has_default(node->cursor);
    }
    return false;
}

static Shape shape_of(CXCursor declaration)
{
    Shape shape = {.arguments = g_array_new(FALSE, FALSE, sizeof(CXCursor))};
    fm_cursor_walk(declaration, note_part, &shape);
    return shape;
}

/* A pointer to the template's type of character, which is char by default, or a length. */
static FmParameter *describe(CXCursor argument, bool is_first)
{
    g_autofree char *spelling =
        fm_cursor_take_string(clang_getTypeSpelling(clang_getCursorType(argument)));
    const char *pattern = is_first ? "^(const )?(\\S*::)?(ch|char\\w*) \\*$" : "^(std::)?size_t$";
    if (!g_regex_match_simple(pattern, spelling, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NULL;
    bool is_const = g_str_has_prefix(spelling, "const ");
    FmParameter *parameter = fm_parameter_new();
    parameter->name = fm_cursor_name(argument);
    FmType *type = &parameter->type;
    type->target = g_strdup(is_first ? "char" : "size_t");
    type->spelling =
        g_strconcat(is_const ? "const " : "", type->target, is_first ? " *" : "", NULL);
    type->kind = is_first ? FM_TYPE_CHAR : FM_TYPE_INTEGER;
    type->depth = is_first;
    type->size = is_first ? 1 : sizeof(size_t);
    type->is_const = is_const;
    return parameter;
}

static bool add_method(const FmCursorNode *node, void *data)
{
    Instance *instance = data;
    if ((node->kind != CXCursor_CXXMethod && node->kind != CXCursor_FunctionTemplate) ||
        clang_getCXXAccessSpecifier(node->cursor) != CX_CXXPublic)
        return false;
    g_autofree char *name = fm_cursor_name(node->cursor);
    g_auto(Shape) shape = shape_of(node->cursor);
    if (g_str_has_prefix(name, "operator") || shape.types > 0 || shape.values > 1 ||
        shape.arguments->len == 0)
        return false;
    g_autoptr(FmApiFunction) function = fm_api_function_new();
    for (guint i = 0; i < shape.arguments->len; i++) {
        FmParameter *parameter = describe(g_array_index(shape.arguments, CXCursor, i), i == 0);
        if (!parameter)
            return false;
        g_ptr_array_add(function->parameters, parameter);
    }
    /* The one value that such a method takes is a set of flags. */
    function->name = g_strconcat(instance->owner, "::", name, shape.values ? "<0>" : "", NULL);
    const FmParameter *text = function->parameters->pdata[0];
    function->signature = g_strdup_printf("%s(%s%s)", function->name, text->type.spelling,
                                          shape.arguments->len > 1 ? ", size_t" : "");
    function->owner = g_strdup(instance->owner);
    function->kind = FM_CALL_METHOD;
    function->language = FM_LANGUAGE_CXX;
    function->header = g_strdup(instance->header);
    function->path = fm_cursor_file(node->cursor, &function->line);
    function->comment = fm_declaration_comment(node->cursor);
    function->result = (FmType){g_strdup("void"), g_strdup("void"), .kind = FM_TYPE_VOID,
                                .signature = function->result.signature};
    function->may_throw = function->is_linkable = true;
    g_ptr_array_add(instance->headers->api->functions, g_steal_pointer(&function));
    g_ptr_array_add(instance->headers->bodies, fm_facts_body(instance->facts, node->cursor));
    instance->added++;
    return false;
}

static bool is_defined(const FmApi *api, const char *name)
{
    FM_EACH(const FmDefinition, definition, api->types) {
        if (g_str_equal(definition->name, name))
            return true;
    }
    return false;
}

void fm_templates_add(FmHeaders *headers, FmFacts *facts, CXCursor declaration, GHashTable *roots)
{
    bool is_template = clang_getCursorKind(declaration) == CXCursor_ClassTemplate;
    CXType named = clang_getCanonicalType(clang_getTypedefDeclUnderlyingType(declaration));
    CXCursor pattern = clang_getCursorDefinition(
        is_template ? declaration
                    : clang_getSpecializedCursorTemplate(clang_getTypeDeclaration(named)));
    if (clang_getCursorKind(pattern) != CXCursor_ClassTemplate || fm_cursor_is_system(pattern))
        return;
    g_autofree char *file = fm_cursor_file(pattern, NULL);
    const char *header = g_hash_table_lookup(roots, file);
    g_auto(Shape) shape = shape_of(pattern);
    g_autofree char *name = fm_cursor_qualified_name(declaration);
    g_autofree char *owner = g_strconcat(name, is_template ? "<>" : "", NULL);
    if (!header || (is_template && shape.without_default > 0) || is_defined(headers->api, owner))
        return;
    Instance instance = {headers, facts, header, owner};
    fm_cursor_walk(pattern, add_method, &instance);
    if (instance.added == 0)
        return;
    FmDefinition *definition = fm_definition_new();
    definition->name = g_steal_pointer(&owner);
    definition->is_class = true;
    g_ptr_array_add(headers->api->types, definition);
}

FmApiFunction *fm_templates_instance(CXCursor call, CXCursor callee)
{
    g_autofree char *name = fm_cursor_name(callee);
    if (clang_Cursor_isNull(clang_getSpecializedCursorTemplate(callee)) ||
        g_str_has_prefix(name, "operator"))
        return NULL;
    FmApiFunction *function = fm_declaration_function(callee, FM_LANGUAGE_CXX);
    g_autofree char *text = fm_cursor_text(fm_cursor_child(call, 0));
    g_autofree char *given = fm_scan_first("\\w(<[^;{}]*>)\\z", text);
    g_autofree char *owner =
        function->kind == FM_CALL_FUNCTION ? NULL : g_strconcat(function->owner, "::", name, NULL);
    g_autofree char *plain = g_steal_pointer(&function->name),
                    *signature = g_steal_pointer(&function->signature);
    function->name =
        g_strconcat(owner ?: plain, function->kind == FM_CALL_CONSTRUCTOR ? NULL : given, NULL);
    function->signature = g_strconcat(function->name, strchr(signature, '('), NULL);
    function->header = g_strdup(function->path);
    function->may_throw = function->is_linkable = true;
    return function;
}
