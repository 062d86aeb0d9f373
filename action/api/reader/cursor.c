#include "api/reader/cursor.h"
#include "base/scan.h"
#include "record/paths.h"

#include <string.h>

enum {
    LONGEST_LITERAL = 40
};

FmParsed *fm_parsed_new(const char *file, const char *text, const GPtrArray *flags,
                        FmLanguage language)
{
    /* Assertions state preconditions, so they stay in whatever the build says. */
    const char *ours[] = {"-UNDEBUG",        "-w", "-fparse-all-comments",
                          "-ferror-limit=0", "-x", fm_language_names[language]};
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    FM_EACH(char, flag, flags) {
        if (!g_str_has_prefix(flag, "-std=") ||
            (strstr(flag, "++") != NULL) == (language == FM_LANGUAGE_CXX))
            g_ptr_array_add(words, flag);
        /* The headers of a dependency are not the project's API, however the build names them. */
        if (fm_scan_has("^-I/usr/(local/)?(include|lib)", flag)) {
            g_ptr_array_add(words, (char *)"-isystem");
            g_ptr_array_add(words, flag + strlen("-I"));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        g_ptr_array_add(words, (char *)ours[i]);

    struct CXUnsavedFile unsaved = {file, text, text ? strlen(text) : 0};
    unsigned options =
        CXTranslationUnit_KeepGoing | (text ? CXTranslationUnit_DetailedPreprocessingRecord : 0);
    g_autoptr(FmParsed) parsed = g_new0(FmParsed, 1);
    parsed->index = clang_createIndex(0, 0);
    parsed->unit = clang_parseTranslationUnit(parsed->index, file, (const char **)words->pdata,
                                              words->len, &unsaved, text ? 1 : 0, options);
    return parsed->unit ? g_steal_pointer(&parsed) : NULL;
}

void fm_parsed_free(FmParsed *parsed)
{
    clang_disposeTranslationUnit(parsed->unit);
    clang_disposeIndex(parsed->index);
    g_free(parsed);
}

typedef struct {
    FmVisit visit;
    void *data;
    const FmCursorNode *parent;
    int position;
    int depth;
} Walk;

static enum CXChildVisitResult walk_child(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                          CXClientData data)
{
    enum {
        DEEPEST = 400
    };
    Walk *walk = data;
    FmCursorNode node = {cursor, clang_getCursorKind(cursor), walk->parent, walk->position++};
    if (walk->visit(&node, walk->data) && walk->depth < DEEPEST) {
        Walk inner = {walk->visit, walk->data, &node, 0, walk->depth + 1};
        clang_visitChildren(cursor, walk_child, &inner);
    }
    return CXChildVisit_Continue;
}

void fm_cursor_walk(CXCursor root, FmVisit visit, void *data)
{
    FmCursorNode node = {root, clang_getCursorKind(root), NULL, 0};
    Walk walk = {visit, data, &node, 0, 0};
    clang_visitChildren(root, walk_child, &walk);
}

typedef struct {
    int position;
    CXCursor found;
} Search;

static enum CXChildVisitResult find_child(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                          CXClientData data)
{
    Search *search = data;
    if (search->position <= 0)
        search->found = cursor;
    return search->position-- == 0 ? CXChildVisit_Break : CXChildVisit_Continue;
}

CXCursor fm_cursor_child(CXCursor cursor, int position)
{
    Search search = {position, clang_getNullCursor()};
    clang_visitChildren(cursor, find_child, &search);
    return search.found;
}

static enum CXChildVisitResult add_child(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                         CXClientData children)
{
    g_array_append_val(children, cursor);
    return CXChildVisit_Continue;
}

GArray *fm_cursor_children(CXCursor cursor)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(CXCursor));
    clang_visitChildren(cursor, add_child, children);
    return children;
}

bool fm_cursor_is_wrapper(enum CXCursorKind kind)
{
    return kind == CXCursor_UnexposedExpr || kind == CXCursor_ParenExpr ||
           kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXStaticCastExpr ||
           kind == CXCursor_CXXReinterpretCastExpr || kind == CXCursor_CXXConstCastExpr ||
           kind == CXCursor_CXXFunctionalCastExpr;
}

CXCursor fm_cursor_unwrap(CXCursor cursor)
{
    while (fm_cursor_is_wrapper(clang_getCursorKind(cursor))) {
        CXCursor inner = fm_cursor_child(cursor, -1);
        if (clang_Cursor_isNull(inner))
            break;
        cursor = inner;
    }
    return cursor;
}

bool fm_cursor_is_function(enum CXCursorKind kind)
{
    return kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod ||
           kind == CXCursor_Constructor || kind == CXCursor_Destructor;
}

bool fm_cursor_is_scope(enum CXCursorKind kind)
{
    return kind == CXCursor_Namespace || kind == CXCursor_LinkageSpec ||
           kind == CXCursor_UnexposedDecl || kind == CXCursor_ClassDecl ||
           kind == CXCursor_StructDecl;
}

bool fm_cursor_is_system(CXCursor cursor)
{
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

bool fm_cursor_is_builtin(CXCursor function)
{
    g_autofree char *name = fm_cursor_name(function);
    return g_str_has_prefix(name, "__builtin_");
}

bool fm_cursor_is_in_main_file(CXCursor cursor)
{
    CXFile file;
    unsigned offset;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    return clang_Location_isFromMainFile(
        clang_getLocationForOffset(clang_Cursor_getTranslationUnit(cursor), file, offset));
}

bool fm_cursor_is_beside_main_file(CXCursor cursor)
{
    g_autofree char *file = fm_cursor_file(cursor, NULL);
    g_autofree char *folder = g_path_get_dirname(file), *name = g_path_get_basename(folder);
    g_autofree char *path = g_build_filename(name, strrchr(file, '/'), NULL);
    return !fm_path_role_is_linked(fm_path_role(path));
}

bool fm_cursor_is_pointer(CXCursor cursor)
{
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(cursor)).kind;
    return kind == CXType_Pointer || kind == CXType_IncompleteArray || kind == CXType_ConstantArray;
}

bool fm_cursor_is_null_pointer(CXCursor expression)
{
    CXCursor inner = fm_cursor_unwrap(expression);
    enum CXCursorKind kind = clang_getCursorKind(inner);
    gint64 value;
    return kind == CXCursor_GNUNullExpr || kind == CXCursor_CXXNullPtrLiteralExpr ||
           (kind == CXCursor_IntegerLiteral && fm_cursor_is_pointer(expression) &&
            fm_cursor_integer(inner, &value) && value == 0);
}

CXCursor fm_cursor_variable(CXCursor expression)
{
    CXCursor inner = fm_cursor_unwrap(expression);
    enum CXCursorKind kind = clang_getCursorKind(inner);
    if (kind != CXCursor_DeclRefExpr && kind != CXCursor_MemberRefExpr)
        return clang_getNullCursor();
    CXCursor named = clang_getCursorReferenced(inner);
    kind = clang_getCursorKind(named);
    bool is_variable =
        kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl || kind == CXCursor_FieldDecl;
    return is_variable ? named : clang_getNullCursor();
}

char *fm_cursor_take_string(CXString string)
{
    const char *text = clang_getCString(string);
    char *copy = g_strdup(text ? text : "");
    clang_disposeString(string);
    return copy;
}

char *fm_cursor_name(CXCursor cursor)
{
    return fm_cursor_take_string(clang_getCursorSpelling(cursor));
}

char *fm_cursor_qualified_name(CXCursor cursor)
{
    g_autofree char *own = fm_cursor_name(cursor);
    GString *name = g_string_new(own);
    for (CXCursor scope = clang_getCursorSemanticParent(cursor);
         clang_isDeclaration(clang_getCursorKind(scope));
         scope = clang_getCursorSemanticParent(scope)) {
        bool is_plain_enum =
            clang_getCursorKind(scope) == CXCursor_EnumDecl && !clang_EnumDecl_isScoped(scope);
        g_autofree char *part = fm_cursor_name(scope);
        if (*part && !is_plain_enum && !clang_Cursor_isInlineNamespace(scope))
            g_string_prepend(g_string_prepend(name, "::"), part);
    }
    return g_string_free(name, FALSE);
}

char *fm_cursor_file(CXCursor cursor, int *line)
{
    CXFile file;
    unsigned number;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &number, NULL, NULL);
    if (line)
        *line = (int)number;
    g_autofree char *name = fm_cursor_take_string(clang_getFileName(file));
    return g_canonicalize_filename(name, "/");
}

int fm_cursor_end_line(CXCursor cursor)
{
    unsigned line;
    clang_getExpansionLocation(clang_getRangeEnd(clang_getCursorExtent(cursor)), NULL, &line, NULL,
                               NULL);
    return (int)line;
}

/* The text between two places of one file, stripped; empty where it is long or there is none. */
static char *text_between(CXCursor cursor, CXSourceLocation start, CXSourceLocation end)
{
    enum {
        LONGEST = 96
    };
    CXFile file, end_file;
    unsigned from, to;
    clang_getFileLocation(start, &file, NULL, NULL, &from);
    clang_getFileLocation(end, &end_file, NULL, NULL, &to);
    if (!file || !clang_File_isEqual(file, end_file) || to <= from || to - from > LONGEST)
        return g_strdup("");
    size_t size = 0;
    const char *text = clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, &size);
    return text && to <= size ? g_strstrip(g_strndup(text + from, to - from)) : g_strdup("");
}

static size_t identifier_length(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && (g_ascii_isalnum(text[length]) || text[length] == '_'))
        length++;
    return length;
}

char *fm_cursor_text(CXCursor expression)
{
    CXSourceRange range = clang_getCursorExtent(expression);
    return text_between(expression, clang_getRangeStart(range), clang_getRangeEnd(range));
}

char *fm_cursor_identifier(CXCursor expression)
{
    g_autofree char *text = fm_cursor_text(expression);
    size_t size = strlen(text);
    bool is_word = size && !g_ascii_isdigit(*text) && identifier_length(text, size) == size;
    return is_word ? g_steal_pointer(&text) : NULL;
}

char *fm_cursor_macro(CXCursor cursor)
{
    CXFile file;
    unsigned offset;
    size_t size = 0;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    const char *text =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, &size) : NULL;
    if (!text || offset >= size)
        return g_strdup("");
    return g_strndup(text + offset, identifier_length(text + offset, size - offset));
}

static char *first_token(CXCursor expression)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(expression);
    CXSourceLocation start = clang_getRangeStart(clang_getCursorExtent(expression));
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, clang_getRange(start, start), &tokens, &count);
    char *text =
        count ? fm_cursor_take_string(clang_getTokenSpelling(unit, tokens[0])) : g_strdup("");
    clang_disposeTokens(unit, tokens, count);
    return text;
}

/* libclang names operators only from version 17, so the sign is read from the source. */
char *fm_cursor_operator(CXCursor expression)
{
    CXSourceRange first = clang_getCursorExtent(fm_cursor_child(expression, 0));
    if (clang_getCursorKind(expression) == CXCursor_UnaryOperator) {
        CXSourceLocation start = clang_getRangeStart(clang_getCursorExtent(expression));
        bool is_postfix = clang_equalLocations(start, clang_getRangeStart(first));
        return is_postfix ? g_strdup("++") : first_token(expression);
    }
    CXSourceRange second = clang_getCursorExtent(fm_cursor_child(expression, 1));
    char *sign = text_between(expression, clang_getRangeEnd(first), clang_getRangeStart(second));
    if (sign[strspn(sign, "=!<>&|+-*/%^")])
        *sign = '\0';
    return sign;
}

static CXEvalResult evaluate(CXCursor expression, CXEvalResultKind kind)
{
    if (!clang_isExpression(clang_getCursorKind(expression)))
        return NULL;
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (result && clang_EvalResult_getKind(result) != kind)
        g_clear_pointer(&result, clang_EvalResult_dispose);
    return result;
}

bool fm_cursor_integer(CXCursor expression, gint64 *value)
{
    CXEvalResult result = evaluate(expression, CXEval_Int);
    if (!result)
        return false;
    *value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return true;
}

char *fm_cursor_literal(CXCursor expression)
{
    CXCursor inner = fm_cursor_unwrap(expression);
    if (clang_getCursorKind(inner) == CXCursor_StringLiteral) {
        g_autofree char *text = fm_cursor_name(inner);
        return *text == '"' && strlen(text) <= LONGEST_LITERAL ? g_steal_pointer(&text) : NULL;
    }
    gint64 value;
    if (fm_cursor_is_pointer(expression) || !fm_cursor_integer(expression, &value))
        return NULL;
    return g_strdup_printf("%" G_GINT64_FORMAT, value);
}
