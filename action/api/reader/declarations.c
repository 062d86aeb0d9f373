#include "api/reader/declarations.h"

#include <string.h>

#include "api/reader/types.h"

char *fm_declaration_comment(CXCursor declaration)
{
    enum {
        LONGEST = 1200
    };
    g_autofree char *text = fm_cursor_take_string(clang_Cursor_getRawCommentText(declaration));
    return *text ? fm_text_clip(text, LONGEST) : NULL;
}

static FmParameter *describe_parameter(CXCursor declaration, bool plain)
{
    FmParameter *parameter = fm_parameter_new();
    parameter->name = fm_cursor_name(declaration);
    fm_type_describe(&parameter->type, clang_getCursorType(declaration), plain);
    parameter->has_default =
        parameter->type.length == 0 &&
        clang_isExpression(clang_getCursorKind(fm_cursor_child(declaration, -1)));
    return parameter;
}

/* In C++ only the canonical spelling is sure to be qualified. */
FmParameter *fm_declaration_parameter(CXCursor declaration, FmLanguage language)
{
    return describe_parameter(declaration, language == FM_LANGUAGE_CXX);
}

static bool has_cxx_linkage(CXCursor function)
{
    g_autofree char *symbol = fm_cursor_take_string(clang_Cursor_getMangling(function));
    return g_str_has_prefix(symbol, "_Z");
}

static char *signature_of(CXCursor declaration, const FmApiFunction *function)
{
    GString *text = g_string_new(NULL);
    if (function->kind != FM_CALL_CONSTRUCTOR) {
        g_autofree char *result =
            fm_cursor_take_string(clang_getTypeSpelling(clang_getCursorResultType(declaration)));
        g_string_printf(text, "%s%s", result, g_str_has_suffix(result, "*") ? "" : " ");
    }
    g_autofree char *display = fm_cursor_take_string(clang_getCursorDisplayName(declaration));
    const char *parameters = strchr(display, '(');
    g_string_append_printf(text, "%s%s%s", function->name, parameters ? parameters : "()",
                           function->is_const ? " const" : "");
    return g_string_free(text, FALSE);
}

static FmApiFunction *describe_function(CXCursor declaration, FmLanguage language, bool plain)
{
    FmApiFunction *function = fm_api_function_new();
    enum CXCursorKind kind = clang_getCursorKind(declaration);
    if (kind == CXCursor_Constructor)
        function->kind = FM_CALL_CONSTRUCTOR;
    else if (kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(declaration))
        function->kind = FM_CALL_METHOD;
    if (function->kind != FM_CALL_FUNCTION)
        function->owner = fm_type_name_of(clang_getCursorSemanticParent(declaration));
    function->name = fm_cursor_qualified_name(declaration);
    function->language = language;
    function->may_throw = has_cxx_linkage(declaration);
    function->path = fm_cursor_file(declaration, &function->line);
    function->comment = fm_declaration_comment(declaration);
    function->is_const = clang_CXXMethod_isConst(declaration);
    function->is_variadic =
        clang_Cursor_isVariadic(declaration) && clang_Cursor_getNumArguments(declaration) > 0;
    function->is_deprecated = clang_getCursorAvailability(declaration) == CXAvailability_Deprecated;
    function->signature = signature_of(declaration, function);
    fm_type_describe(&function->result, clang_getCursorResultType(declaration), plain);
    for (int i = 0; i < clang_Cursor_getNumArguments(declaration); i++)
        g_ptr_array_add(function->parameters,
                        describe_parameter(clang_Cursor_getArgument(declaration, i), plain));
    return function;
}

FmApiFunction *fm_declaration_function(CXCursor declaration, FmLanguage language)
{
    return describe_function(declaration, language, has_cxx_linkage(declaration));
}

/* Respells a type whose definition a harness cannot see. Returns false where it cannot. */
static bool make_opaque(FmType *type, GString *forward)
{
    if (type->kind == FM_TYPE_ENUM && type->depth == 0) {
        type->kind = FM_TYPE_INTEGER;
        fm_text_set(&type->spelling, "int");
        fm_text_set(&type->target, "int");
    } else if (type->kind == FM_TYPE_RECORD && type->depth > 0 && !strpbrk(type->name, " :<")) {
        g_autofree char *stars = g_strnfill(type->depth, '*');
        g_free(type->spelling);
        g_free(type->target);
        type->spelling =
            g_strdup_printf("%sstruct %s %s", type->is_const ? "const " : "", type->name, stars);
        type->target = g_strdup_printf("struct %s %s", type->name, stars + 1);
        g_string_append_printf(forward, "struct %s;\n", type->name);
        return true;
    }
    return type->kind != FM_TYPE_RECORD && type->kind != FM_TYPE_ENUM &&
           type->kind != FM_TYPE_OTHER;
}

static char *prototype_of(FmApiFunction *function, bool has_c_linkage)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) parameters = fm_strings_new();
    if (!make_opaque(&function->result, text))
        return NULL;
    FM_EACH(FmParameter, parameter, function->parameters) {
        if (!make_opaque(&parameter->type, text))
            return NULL;
        parameter->has_default = false;
        fm_strings_add(parameters, parameter->type.spelling, NULL);
    }
    g_autofree char *list = fm_strings_join(parameters, ", ");
    const char *result = function->result.spelling;
    const char *last = g_strrstr(function->name, "::");
    if (last)
        g_string_append_printf(text, "namespace %.*s { ", (int)(last - function->name),
                               function->name);
    g_string_append_printf(text, "%s%s%s%s(%s%s);%s", has_c_linkage ? "extern \"C\" " : "", result,
                           g_str_has_suffix(result, "*") ? "" : " ",
                           last ? last + 2 : function->name, *list ? list : "void",
                           function->is_variadic ? ", ..." : "", last ? " }" : "");
    return g_strdup(text->str);
}

FmApiFunction *fm_declaration_without_header(CXCursor definition, FmLanguage language)
{
    if (clang_getCursorKind(definition) != CXCursor_FunctionDecl ||
        clang_getCursorLinkage(definition) != CXLinkage_External ||
        clang_Cursor_isFunctionInlined(definition))
        return NULL;
    g_autoptr(FmApiFunction) function = describe_function(definition, language, true);
    function->prototype =
        prototype_of(function, language == FM_LANGUAGE_CXX && !function->may_throw);
    function->is_linkable = true;
    if (!function->prototype || g_str_equal(function->name, "main") ||
        g_str_has_prefix(function->name, "LLVMFuzzer"))
        return NULL;
    return g_steal_pointer(&function);
}
