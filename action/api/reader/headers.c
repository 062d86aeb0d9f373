#include "api/reader/headers.h"

#include <string.h>

#include "api/reader/bodies.h"
#include "api/reader/declarations.h"
#include "api/reader/templates.h"
#include "api/reader/types.h"
#include "base/lock.h"

#define UMBRELLA "/tmp/public-headers"

/* Many headers expect these to be there, and every harness includes them too. */
static const char prelude[] =
    "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n";

enum {
    PRELUDE_LINES = 4,
    MOST_ATTEMPTS = 4
};

typedef struct {
    FmHeaders *headers;
    FmFacts *facts;
    GHashTable *exported;
    GHashTable *known; /* the functions (FmBodyFacts) and types (by name) that have their record */
} Reader;

/* One attempt to compile a list of headers. */
typedef struct {
    Reader *reader;
    FmLanguage language;
    const GPtrArray *list;
    FmParsed *parsed;
    GHashTable *roots; /* each included file to the header of `list` that brought it in */
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->parsed, fm_parsed_free);
    g_clear_pointer(&attempt->roots, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static char *file_name(CXFile file)
{
    g_autofree char *name = fm_cursor_take_string(clang_getFileName(file));
    return g_canonicalize_filename(name, "/");
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    Attempt *attempt = data;
    unsigned line = 0;
    if (depth > 0)
        clang_getExpansionLocation(stack[depth - 1], NULL, &line, NULL, NULL);
    g_autofree char *name = file_name(file);
    guint position = line - PRELUDE_LINES - 1;
    if (position < attempt->list->len && !g_hash_table_contains(attempt->roots, name))
        g_hash_table_insert(attempt->roots, g_steal_pointer(&name), attempt->list->pdata[position]);
}

static void attempt_parse(Attempt *attempt)
{
    g_autoptr(GString) text = g_string_new(prelude);
    FM_EACH(const char, header, attempt->list)
        g_string_append_printf(text, "#include \"%s\"\n", header);
    const FmProject *project = attempt->reader->facts->project;
    g_autoptr(GPtrArray) flags = fm_strings_new();
    fm_strings_add_all(flags, project->flags);
    fm_strings_add(flags, project->cxx_standard, NULL);
    attempt->parsed = fm_parsed_new(UMBRELLA, text->str, flags, attempt->language);
    attempt->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (attempt->parsed)
        clang_getInclusions(attempt->parsed->unit, note_inclusion, attempt);
}

/* The headers of the list that cannot stay in it. */
static GPtrArray *find_faulty(const Attempt *attempt)
{
    GPtrArray *faulty = fm_strings_new();
    if (!attempt->parsed) {
        fm_strings_add_all(faulty, attempt->list);
        return faulty;
    }
    for (unsigned i = 0; i < clang_getNumDiagnostics(attempt->parsed->unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(attempt->parsed->unit, i);
        CXFile file;
        clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &file, NULL, NULL,
                                   NULL);
        bool is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        clang_disposeDiagnostic(diagnostic);
        g_autofree char *name = file_name(file);
        const char *root = g_hash_table_lookup(attempt->roots, name);
        /* A part that its umbrella header has included already may refuse a second visit. */
        if (is_error && root)
            fm_strings_add_once(faulty, fm_strings_contain(attempt->list, name) ? name : root);
    }
    return faulty;
}

static bool is_callable(CXCursor cursor)
{
    g_autofree char *name = fm_cursor_name(cursor);
    bool is_operator = g_str_has_prefix(name, "operator") && !g_str_equal(name, "operator>>") &&
                       !g_ascii_isalnum(name[strlen("operator")]) &&
                       name[strlen("operator")] != '_';
    bool is_specialised = clang_getCursorKind(clang_getSpecializedCursorTemplate(cursor)) ==
                          CXCursor_FunctionTemplate;
    return clang_getCursorKind(cursor) != CXCursor_Destructor && !is_operator && !is_specialised &&
           clang_getCursorAvailability(cursor) != CXAvailability_NotAvailable &&
           !clang_isInvalidDeclaration(cursor);
}

static void add_function(Attempt *attempt, CXCursor cursor, const char *root)
{
    Reader *reader = attempt->reader;
    FmBodyFacts *body = fm_facts_body(reader->facts, cursor);
    if (!is_callable(cursor) ||
        !g_hash_table_add(reader->known, g_strdup_printf("%p", (void *)body)))
        return;
    FmApiFunction *function = fm_declaration_function(cursor, attempt->language);
    g_autofree char *symbol = fm_cursor_take_string(clang_Cursor_getMangling(cursor));
    function->header = g_strdup(root);
    function->is_linkable =
        g_hash_table_contains(reader->exported, symbol) ||
        !clang_Cursor_isNull(clang_getCursorDefinition(cursor)) ||
        clang_CXXMethod_isVirtual(cursor) || clang_CXXMethod_isDefaulted(cursor) ||
        (function->kind == FM_CALL_CONSTRUCTOR && g_hash_table_size(reader->exported) > 0);
    g_ptr_array_add(reader->headers->api->functions, function);
    g_ptr_array_add(reader->headers->bodies, body);
}

static bool is_hidden(CXCursor cursor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(cursor);
    return access == CX_CXXPrivate || access == CX_CXXProtected;
}

typedef struct {
    Attempt *attempt;
    FmDefinition *definition;
} Members;

static bool add_member(const FmCursorNode *node, void *data)
{
    Members *members = data;
    FmDefinition *definition = members->definition;
    Reader *reader = members->attempt->reader;
    FmLanguage language = members->attempt->language;
    definition->has_constructor |= node->kind == CXCursor_Constructor;
    definition->is_class |= fm_cursor_is_function(node->kind) ||
                            node->kind == CXCursor_CXXBaseSpecifier || is_hidden(node->cursor);
    if (node->kind == CXCursor_Destructor && is_hidden(node->cursor))
        definition->is_abstract = true;
    if (is_hidden(node->cursor))
        return false;
    if (node->kind == CXCursor_FieldDecl) {
        FmParameter *field = fm_declaration_parameter(node->cursor, language);
        g_ptr_array_add(definition->fields, field);
        g_hash_table_insert(reader->headers->fields, field,
                            fm_facts_field(reader->facts, node->cursor));
    } else if (node->kind == CXCursor_EnumConstantDecl) {
        char *name = language == FM_LANGUAGE_CXX ? fm_cursor_qualified_name(node->cursor)
                                                 : fm_cursor_name(node->cursor);
        g_ptr_array_add(definition->enumerators, name);
        g_hash_table_add(reader->headers->constants, g_strdup(name));
    } else if (node->kind == CXCursor_CXXBaseSpecifier) {
        g_ptr_array_add(definition->bases, fm_type_name_of(node->cursor));
    }
    return false;
}

static void add_definition(Attempt *attempt, CXCursor cursor)
{
    g_autofree char *name = fm_type_name_of(cursor);
    if (!g_hash_table_add(attempt->reader->known, g_strdup(name)))
        return;
    Members members = {attempt, fm_definition_new()};
    members.definition->name = g_steal_pointer(&name);
    members.definition->is_abstract = clang_CXXRecord_isAbstract(cursor);
    fm_cursor_walk(cursor, add_member, &members);
    g_ptr_array_add(attempt->reader->headers->api->types, members.definition);
}

/* Whether a macro stands for the address of something that the library was built without. */
static bool names_missing_object(const Reader *reader, CXCursor macro)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(macro);
    CXToken *tokens;
    unsigned count;
    clang_tokenize(unit, clang_getCursorExtent(macro), &tokens, &count);
    bool is_missing = false;
    if (count == 5) {
        g_autofree char *sign = fm_cursor_take_string(clang_getTokenSpelling(unit, tokens[2]));
        g_autofree char *name = fm_cursor_take_string(clang_getTokenSpelling(unit, tokens[3]));
        is_missing = g_str_equal(sign, "&") && !g_hash_table_contains(reader->exported, name);
    }
    clang_disposeTokens(unit, tokens, count);
    return is_missing;
}

static bool add_declaration(const FmCursorNode *node, void *data)
{
    Attempt *attempt = data;
    CXCursor cursor = node->cursor;
    if (node->kind == CXCursor_MacroExpansion || fm_cursor_is_system(cursor) || is_hidden(cursor))
        return false;
    g_autofree char *file = fm_cursor_file(cursor, NULL);
    const char *root = g_hash_table_lookup(attempt->roots, file);
    if (!root)
        return false;
    if (fm_cursor_is_function(node->kind))
        add_function(attempt, cursor, root);
    else if ((node->kind == CXCursor_MacroDefinition && !clang_Cursor_isMacroFunctionLike(cursor) &&
              !names_missing_object(attempt->reader, cursor)) ||
             (node->kind == CXCursor_VarDecl && node->parent->kind != CXCursor_Namespace))
        g_hash_table_add(attempt->reader->headers->constants, fm_cursor_name(cursor));
    else if ((node->kind == CXCursor_StructDecl || node->kind == CXCursor_ClassDecl ||
              node->kind == CXCursor_EnumDecl) &&
             clang_isCursorDefinition(cursor))
        add_definition(attempt, cursor);
    else if (node->kind == CXCursor_ClassTemplate || node->kind == CXCursor_TypedefDecl ||
             node->kind == CXCursor_TypeAliasDecl)
        fm_templates_add(attempt->reader->headers, attempt->reader->facts, cursor, attempt->roots);
    return fm_cursor_is_scope(node->kind) || node->kind == CXCursor_FriendDecl;
}

static void accept(Attempt *attempt, GMutex *lock)
{
    FM_LOCK(lock);
    Reader *reader = attempt->reader;
    FmHeaderSet *set = fm_header_set_new();
    FM_EACH(const char, header, attempt->list) {
        if (g_hash_table_lookup(attempt->roots, header) == header)
            fm_strings_add(set->headers, header, NULL);
    }
    g_ptr_array_add(reader->headers->api->header_sets, set);
    GHashTableIter files;
    g_hash_table_iter_init(&files, attempt->roots);
    for (void *file, *root; g_hash_table_iter_next(&files, &file, &root);)
        g_hash_table_insert(reader->headers->roots, g_strdup(file), g_strdup(root));
    fm_cursor_walk(clang_getTranslationUnitCursor(attempt->parsed->unit), add_declaration, attempt);
    fm_bodies_read(reader->facts, attempt->parsed, attempt->language);
}

/* Reads the largest part of `wanted` that is not read yet and compiles in a language. */
static void read_set(Reader *reader, const GPtrArray *wanted, FmLanguage language, GMutex *lock)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    FM_EACH(char, header, wanted) {
        if (!g_hash_table_contains(reader->headers->roots, header) &&
            (language == FM_LANGUAGE_CXX || g_str_has_suffix(header, ".h")))
            g_ptr_array_add(list, header);
    }
    for (int i = 0; i < MOST_ATTEMPTS && list->len > 0; i++) {
        g_auto(Attempt) attempt = {reader, language, list};
        attempt_parse(&attempt);
        g_autoptr(GPtrArray) faulty = find_faulty(&attempt);
        if (faulty->len == 0) {
            accept(&attempt, lock);
            return;
        }
        for (guint at = list->len; at-- > 0;) {
            if (fm_strings_contain(faulty, list->pdata[at]))
                g_ptr_array_remove_index(list, at);
        }
    }
}

/* An umbrella header tends to have the shortest path. */
static int by_length(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return strlen(a) != strlen(b) ? (int)strlen(a) - (int)strlen(b) : strcmp(a, b);
}

static bool is_mostly_cxx(const FmProject *project)
{
    int balance = 0;
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->role == FM_ROLE_LIBRARY)
            balance += unit->language == FM_LANGUAGE_CXX ? 1 : -1;
    }
    return balance > 0;
}

FmHeaders *fm_headers_read(FmFacts *facts, GMutex *lock)
{
    FmHeaders *headers = g_new0(FmHeaders, 1);
    headers->api = fm_api_new();
    headers->bodies = g_ptr_array_new();
    headers->fields = g_hash_table_new(NULL, NULL);
    headers->roots = g_hash_table_new(g_str_hash, g_str_equal);
    headers->constants = g_hash_table_new(g_str_hash, g_str_equal);

    g_autoptr(GHashTable) exported = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) wanted = fm_strings_new();
    FM_EACH(char, symbol, facts->project->exported)
        g_hash_table_add(exported, symbol);
    FM_EACH(const char, header, facts->project->headers)
        g_ptr_array_add(wanted, g_canonicalize_filename(header, "/"));
    g_ptr_array_sort(wanted, by_length);

    /* A C++ library's header may be valid C and still name C++ symbols. */
    Reader reader = {headers, facts, exported, known};
    FmLanguage first = is_mostly_cxx(facts->project) ? FM_LANGUAGE_CXX : FM_LANGUAGE_C;
    read_set(&reader, wanted, first, lock);
    read_set(&reader, wanted, first, lock);
    read_set(&reader, wanted, first == FM_LANGUAGE_C ? FM_LANGUAGE_CXX : FM_LANGUAGE_C, lock);
    return headers;
}
