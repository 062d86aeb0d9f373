/*
 * fuzzmend-syntax FILE LINE UNIT FLAG...: compiles UNIT, with standard input in place of FILE, and
 * prints the functions of FILE (that around LINE, or all for 0) as the JSON of an FmNode.
 */
#include <clang-c/Index.h>
#include <stdio.h>
#include <string.h>

#include "patch/syntax.h"

enum {
    DEEPEST = 200, /* well within what cJSON parses */
};

typedef struct {
    CXTranslationUnit unit;
    CXFile file;
    int line;
    FmNode *parent;
    int depth;
} Walk;

static const struct {
    enum CXCursorKind cursor;
    FmNodeKind node;
} kinds[] = {
    {CXCursor_FunctionDecl, FM_NODE_FUNCTION},
    {CXCursor_CXXMethod, FM_NODE_FUNCTION},
    {CXCursor_Constructor, FM_NODE_FUNCTION},
    {CXCursor_Destructor, FM_NODE_FUNCTION},
    {CXCursor_FunctionTemplate, FM_NODE_FUNCTION},
    {CXCursor_ParmDecl, FM_NODE_PARAMETER},
    {CXCursor_VarDecl, FM_NODE_VARIABLE},
    {CXCursor_CompoundStmt, FM_NODE_BLOCK},
    {CXCursor_DeclStmt, FM_NODE_DECLARATION},
    {CXCursor_IfStmt, FM_NODE_IF},
    {CXCursor_ForStmt, FM_NODE_LOOP},
    {CXCursor_WhileStmt, FM_NODE_LOOP},
    {CXCursor_DoStmt, FM_NODE_LOOP},
    {CXCursor_CXXForRangeStmt, FM_NODE_LOOP},
    {CXCursor_LabelStmt, FM_NODE_LABEL},
    {CXCursor_CaseStmt, FM_NODE_LABEL},
    {CXCursor_DefaultStmt, FM_NODE_LABEL},
    {CXCursor_ReturnStmt, FM_NODE_RETURN},
    {CXCursor_GotoStmt, FM_NODE_GOTO},
    {CXCursor_CallExpr, FM_NODE_CALL},
    {CXCursor_DeclRefExpr, FM_NODE_NAME},
    {CXCursor_MemberRefExpr, FM_NODE_MEMBER},
    {CXCursor_ArraySubscriptExpr, FM_NODE_SUBSCRIPT},
    {CXCursor_UnaryOperator, FM_NODE_UNARY},
    {CXCursor_BinaryOperator, FM_NODE_BINARY},
    {CXCursor_CompoundAssignOperator, FM_NODE_BINARY},
    {CXCursor_CStyleCastExpr, FM_NODE_CAST},
    {CXCursor_CXXStaticCastExpr, FM_NODE_CAST},
    {CXCursor_CXXReinterpretCastExpr, FM_NODE_CAST},
    {CXCursor_CXXConstCastExpr, FM_NODE_CAST},
    {CXCursor_StringLiteral, FM_NODE_STRING},
    {CXCursor_UnaryExpr, FM_NODE_SIZEOF},
    {CXCursor_CXXNewExpr, FM_NODE_NEW},
    {CXCursor_CXXDeleteExpr, FM_NODE_DELETE},
};

static FmNodeKind kind_of(CXCursor cursor)
{
    for (size_t row = 0; row < G_N_ELEMENTS(kinds); row++) {
        if (kinds[row].cursor == cursor.kind)
            return kinds[row].node;
    }
    return FM_NODE_OTHER;
}

static char *take(CXString string)
{
    char *text = g_strdup(clang_getCString(string));
    clang_disposeString(string);
    return text;
}

static FmHolds value_of(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    if (kind == CXType_Void)
        return FM_HOLDS_VOID;
    if (kind == CXType_Bool)
        return FM_HOLDS_BOOL;
    if (kind >= CXType_Char_U && kind <= CXType_UInt128)
        return FM_HOLDS_UNSIGNED;
    if ((kind >= CXType_Char_S && kind <= CXType_Int128) || kind == CXType_Enum)
        return FM_HOLDS_SIGNED;
    if (kind == CXType_ConstantArray || kind == CXType_VariableArray)
        return FM_HOLDS_ARRAY;
    return kind == CXType_Pointer || kind == CXType_IncompleteArray ? FM_HOLDS_POINTER
                                                                    : FM_HOLDS_OTHER;
}

static void describe_type(FmNode *node, CXType type)
{
    node->value = value_of(type);
    node->type = take(clang_getTypeSpelling(type));
    CXType plain = clang_getCanonicalType(type);
    CXType element =
        plain.kind == CXType_Pointer ? clang_getPointeeType(plain) : clang_getElementType(plain);
    if (element.kind != CXType_Invalid && element.kind != CXType_Unexposed)
        node->element_size = MAX(clang_Type_getSizeOf(element), 0);
}

static bool is_in_file(const Walk *walk, CXCursor cursor)
{
    CXFile file = NULL;
    clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    return file && clang_File_isEqual(file, walk->file);
}

static FmHome home_of(const Walk *walk, CXCursor declaration)
{
    if (declaration.kind == CXCursor_ParmDecl)
        return FM_HOME_PARAMETER;
    if (declaration.kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclGlobalStorage(declaration))
        return FM_HOME_LOCAL;
    if (is_in_file(walk, clang_getCursorDefinition(declaration)))
        return FM_HOME_FILE;
    return clang_Location_isInSystemHeader(clang_getCursorLocation(declaration)) ? FM_HOME_SYSTEM
                                                                                 : FM_HOME_PROJECT;
}

static char *declared_bound(const Walk *walk, CXCursor declaration)
{
    CXFile file = NULL;
    unsigned offset = 0;
    size_t size = 0;
    clang_getFileLocation(clang_getCursorLocation(declaration), &file, NULL, NULL, &offset);
    const char *text = file ? clang_getFileContents(walk->unit, file, &size) : NULL;
    if (!text || offset >= size)
        return NULL;
    g_autofree char *rest = g_strndup(text + offset, MIN(size - offset, 200));
    g_autoptr(GRegex) brackets = g_regex_new("^\\w+\\s*\\[([^][\\n]+)\\]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(brackets, rest, 0, &match) ? g_strstrip(g_match_info_fetch(match, 1))
                                                    : NULL;
}

static enum CXVisitorResult add_integer_field(CXCursor field, CXClientData names)
{
    FmHolds value = value_of(clang_getCursorType(field));
    if (value == FM_HOLDS_SIGNED || value == FM_HOLDS_UNSIGNED)
        g_ptr_array_add(names, take(clang_getCursorSpelling(field)));
    return CXVisit_Continue;
}

static void describe_reference(const Walk *walk, FmNode *node, CXCursor cursor)
{
    CXCursor declaration = clang_getCursorReferenced(cursor);
    if (clang_Cursor_isNull(declaration))
        return;
    CXType type = clang_getCursorType(declaration);
    node->home = home_of(walk, declaration);
    /* libclang gives a parameter the array type that it was written with. */
    if (node->value == FM_HOLDS_ARRAY && node->home == FM_HOME_PARAMETER)
        node->value = FM_HOLDS_POINTER;
    if (value_of(type) == FM_HOLDS_ARRAY)
        node->bound = declared_bound(walk, declaration);
    if (node->kind == FM_NODE_CALL)
        node->lacks_variadic_arguments =
            clang_isFunctionTypeVariadic(type) &&
            clang_getNumArgTypes(type) == clang_Cursor_getNumArguments(cursor);
    if (declaration.kind == CXCursor_FieldDecl && node->value == FM_HOLDS_POINTER)
        clang_Type_visitFields(clang_getCursorType(clang_getCursorSemanticParent(declaration)),
                               add_integer_field, node->integer_fields);
}

static void evaluate(FmNode *node, CXCursor cursor)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return;
    node->is_constant = clang_EvalResult_getKind(result) == CXEval_Int;
    node->number = node->is_constant ? clang_EvalResult_getAsLongLong(result) : 0;
    clang_EvalResult_dispose(result);
}

static FmNode *describe(const Walk *walk, CXCursor cursor)
{
    FmNode *node = fm_node_new();
    node->kind = kind_of(cursor);
    CXSourceRange range = clang_getCursorExtent(cursor);
    clang_getFileLocation(clang_getRangeStart(range), NULL, (unsigned *)&node->line, NULL,
                          (unsigned *)&node->start);
    clang_getFileLocation(clang_getRangeEnd(range), NULL, (unsigned *)&node->end_line, NULL,
                          (unsigned *)&node->end);
    if (node->kind != FM_NODE_STRING)
        node->name = take(clang_getCursorSpelling(cursor));
    describe_type(node, node->kind == FM_NODE_FUNCTION ? clang_getCursorResultType(cursor)
                                                       : clang_getCursorType(cursor));
    if (node->kind == FM_NODE_NAME || node->kind == FM_NODE_MEMBER || node->kind == FM_NODE_CALL)
        describe_reference(walk, node, cursor);
    if (clang_isExpression(cursor.kind) &&
        (fm_node_is_integer(node) || node->value == FM_HOLDS_BOOL))
        evaluate(node, cursor);
    return node;
}

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent, CXClientData data);

/* Parentheses and conversions give way to what they hold, which takes over a written range. */
static FmNode *read_tree(const Walk *walk, CXCursor cursor)
{
    FmNode *node = describe(walk, cursor);
    Walk inner = *walk;
    inner.parent = node;
    if (++inner.depth < DEEPEST)
        clang_visitChildren(cursor, add_node, &inner);
    if ((cursor.kind != CXCursor_UnexposedExpr && cursor.kind != CXCursor_ParenExpr) ||
        node->children->len != 1)
        return node;
    FmNode *held = g_ptr_array_steal_index(node->children, 0);
    if (node->start <= held->start && node->end >= held->end && held->children->len > 0) {
        held->start = node->start;
        held->end = node->end;
    }
    fm_node_free(node);
    return held;
}

static enum CXChildVisitResult add_node(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                        CXClientData data)
{
    const Walk *walk = data;
    if (!clang_isReference(cursor.kind) && !clang_isAttribute(cursor.kind))
        g_ptr_array_add(walk->parent->children, read_tree(walk, cursor));
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult add_function(CXCursor cursor, CXCursor parent, CXClientData data)
{
    const Walk *walk = data;
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    if (kind_of(cursor) != FM_NODE_FUNCTION)
        return CXChildVisit_Recurse;
    if (!clang_isCursorDefinition(cursor) || !is_in_file(walk, cursor))
        return CXChildVisit_Continue;
    g_autoptr(FmNode) function = describe(walk, cursor);
    if (walk->line == 0 || (function->line <= walk->line && walk->line <= function->end_line))
        add_node(cursor, parent, data);
    return CXChildVisit_Continue;
}

int main(int argc, char **argv)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(fileno(stdin));
    g_io_channel_set_encoding(input, NULL, NULL);
    if (argc < 4 || g_io_channel_read_to_end(input, &text, &size, NULL) != G_IO_STATUS_NORMAL)
        return 2;

    struct CXUnsavedFile content = {argv[1], text, size};
    g_autoptr(FmNode) tree = fm_node_new();
    tree->kind = FM_NODE_FILE;
    Walk walk = {.line = g_ascii_strtoll(argv[2], NULL, 10), .parent = tree};
    walk.unit =
        clang_parseTranslationUnit(clang_createIndex(0, 0), argv[3], (const char **)argv + 4,
                                   argc - 4, &content, 1, CXTranslationUnit_KeepGoing);
    if (!walk.unit)
        return 1;
    walk.file = clang_getFile(walk.unit, argv[1]);
    clang_visitChildren(clang_getTranslationUnitCursor(walk.unit), add_function, &walk);

    g_autoptr(cJSON) json = fm_record_to_json(&fm_node_type, tree);
    g_autofree char *printed = fm_json_print(json, false);
    return puts(printed) < 0;
}
