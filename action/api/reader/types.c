#include "api/reader/types.h"

#include <string.h>

static const struct {
    const char *name;
    FmTypeKind kind;
} standard_types[] = {
    {"_IO_FILE", FM_TYPE_FILE},
    {"basic_string", FM_TYPE_STRING},
    {"basic_string_view", FM_TYPE_STRING},
    {"vector", FM_TYPE_STRING},
    {"span", FM_TYPE_STRING},
    {"basic_istream", FM_TYPE_ISTREAM},
    {"basic_ostream", FM_TYPE_OSTREAM},
};

static char *without(char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (g_str_has_prefix(text, prefix))
        memmove(text, text + length, strlen(text + length) + 1);
    return text;
}

char *fm_type_name_of(CXCursor declaration)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    char *name = fm_cursor_take_string(clang_getTypeSpelling(type));
    return without(without(without(name, "struct "), "union "), "enum ");
}

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static bool is_reference(CXType type)
{
    return type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
}

/* Takes off one typedef or the like. */
static bool desugar(CXType *type)
{
    if (type->kind == CXType_Elaborated)
        *type = clang_Type_getNamedType(*type);
    else if (type->kind == CXType_Typedef)
        *type = clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(*type));
    else
        return false;
    return true;
}

/* What a pointer, reference or array leads to, under the name that the header gives it. */
static CXType inner_type(CXType type)
{
    while (desugar(&type))
        ;
    if (type.kind != CXType_Pointer && !is_reference(type) && !is_array(type))
        type = clang_getCanonicalType(type);
    return is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

/* The typedef that makes a handle of `void *`, or NULL. */
static char *handle_name(CXType type)
{
    char *name = NULL;
    do {
        if (type.kind == CXType_Typedef) {
            g_free(name);
            name = fm_cursor_take_string(clang_getTypedefName(type));
        }
    } while (desugar(&type));
    return name;
}

static FmTypeKind builtin_kind(enum CXTypeKind kind)
{
    if (kind == CXType_Void)
        return FM_TYPE_VOID;
    if (kind == CXType_Bool)
        return FM_TYPE_BOOL;
    if (kind == CXType_Char_S || kind == CXType_Char_U)
        return FM_TYPE_CHAR;
    if (kind == CXType_SChar || kind == CXType_UChar)
        return FM_TYPE_BYTE;
    if (kind >= CXType_Char16 && kind <= CXType_Int128)
        return FM_TYPE_INTEGER;
    return kind >= CXType_Float && kind <= CXType_LongDouble ? FM_TYPE_FLOAT : FM_TYPE_OTHER;
}

static void describe_record(FmType *type, CXType record)
{
    CXCursor declaration = clang_getTypeDeclaration(record);
    type->kind = FM_TYPE_RECORD;
    type->name = fm_type_name_of(declaration);
    if (!fm_cursor_is_system(declaration))
        return;

    g_autofree char *name = fm_cursor_name(declaration);
    CXType element = clang_getCanonicalType(clang_Type_getTemplateArgumentAsType(record, 0));
    bool is_smart = g_str_equal(name, "unique_ptr") || g_str_equal(name, "shared_ptr");
    if (is_smart && element.kind == CXType_Record && type->depth == 0) {
        g_free(type->name);
        type->name = fm_type_name_of(clang_getTypeDeclaration(element));
        type->is_smart = true;
        type->depth = 1;
        return;
    }
    FmTypeKind element_kind = builtin_kind(element.kind);
    bool of_bytes = element_kind == FM_TYPE_CHAR || element_kind == FM_TYPE_BYTE;
    type->kind = FM_TYPE_OTHER;
    for (size_t i = 0; i < G_N_ELEMENTS(standard_types); i++) {
        if (g_str_equal(name, standard_types[i].name) &&
            (of_bytes || standard_types[i].kind == FM_TYPE_FILE))
            type->kind = standard_types[i].kind;
    }
    fm_text_set(&type->name, name);
}

static void describe_function(FmType *type, CXType function, bool plain)
{
    if (clang_isFunctionTypeVariadic(function))
        return;
    type->kind = FM_TYPE_FUNCTION;
    for (int i = -1; i < clang_getNumArgTypes(function); i++) {
        FmType *part = fm_type_new();
        fm_type_describe(
            part, i < 0 ? clang_getResultType(function) : clang_getArgType(function, i), plain);
        g_ptr_array_add(type->signature, part);
    }
}

static void describe_base(FmType *type, CXType base, bool plain)
{
    CXType canonical = clang_getCanonicalType(base);
    type->is_const |= clang_isConstQualifiedType(canonical);
    if (canonical.kind == CXType_FunctionProto) {
        type->depth = MAX(type->depth, 1);
        describe_function(type, base, plain);
        return;
    }
    if (canonical.kind == CXType_Record) {
        describe_record(type, canonical);
    } else if (canonical.kind == CXType_Enum) {
        type->kind = FM_TYPE_ENUM;
        type->name = fm_type_name_of(clang_getTypeDeclaration(canonical));
    } else {
        type->kind = builtin_kind(canonical.kind);
    }
    if (type->kind != FM_TYPE_OTHER && type->kind != FM_TYPE_VOID)
        type->size = (int)CLAMP(clang_Type_getSizeOf(canonical), 0, G_MAXINT);
}

void fm_type_describe(FmType *type, CXType source, bool plain)
{
    if (plain)
        source = clang_getCanonicalType(source);
    type->spelling = fm_cursor_take_string(clang_getTypeSpelling(source));
    type->is_reference = is_reference(clang_getCanonicalType(source));
    CXType base = type->is_reference ? inner_type(source) : source;
    CXType target = base;
    CXType last_pointer = base;
    for (CXType canonical = clang_getCanonicalType(base);
         canonical.kind == CXType_Pointer || is_array(canonical);
         canonical = clang_getCanonicalType(base)) {
        last_pointer = base;
        base = inner_type(base);
        type->is_const = is_array(canonical) && clang_isConstQualifiedType(canonical);
        if (type->depth++ == 0 && !type->is_reference) {
            target = base;
            type->length = (int)CLAMP(clang_getArraySize(canonical), 0, G_MAXINT);
        }
    }
    /* A struct that only a typedef names cannot be written with "struct". */
    g_autofree char *canonical_name =
        fm_cursor_take_string(clang_getTypeSpelling(clang_getCanonicalType(target)));
    type->target = fm_cursor_take_string(clang_getTypeSpelling(target));
    if (strstr(type->target, "struct ") && !strstr(canonical_name, "struct "))
        fm_text_set(&type->target, canonical_name);
    if (!strchr(type->target, '*'))
        without(type->target, "const ");
    describe_base(type, base, plain);

    if (type->kind == FM_TYPE_VOID && type->depth > 0) {
        type->name = handle_name(base);
        if (!type->name)
            type->name = handle_name(last_pointer);
        type->is_handle = type->name != NULL;
        if (type->name)
            type->kind = FM_TYPE_RECORD;
    }
}
