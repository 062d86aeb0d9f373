#include "api/reader/callers.h"

#include <string.h>

#include "api/reader/uses.h"

enum {
    MOST_ARGUMENTS = 200,
    MOST_EXAMPLES = 8,
    MOST_CONSUMERS = 48
};

typedef struct {
    FmFacts *facts;
    GHashTable *makers; /* the hash of a variable to the FmBodyFacts that last gave it its value */
    bool is_test;
} Reading;

static void *key_of(CXCursor variable)
{
    return GUINT_TO_POINTER(clang_hashCursor(variable));
}

static FmBodyFacts *called_body(Reading *reading, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    bool is_ours = clang_getCursorKind(call) == CXCursor_CallExpr &&
                   fm_cursor_is_function(clang_getCursorKind(callee)) &&
                   !fm_cursor_is_system(callee);
    return is_ours ? fm_facts_body(reading->facts, callee) : NULL;
}

static void note_assignment(Reading *reading, CXCursor variable, CXCursor value)
{
    if (!clang_Cursor_isNull(variable))
        g_hash_table_insert(reading->makers, key_of(variable),
                            called_body(reading, fm_cursor_unwrap(value)));
}

static void note_constant(FmSlotFacts *slot, CXCursor argument)
{
    if (slot->arguments->len >= MOST_ARGUMENTS)
        return;
    g_autofree char *name = fm_cursor_identifier(argument);
    g_autofree char *literal =
        fm_cursor_is_null_pointer(argument) ? g_strdup("NULL") : fm_cursor_literal(argument);
    if (g_strcmp0(literal, "NULL") == 0)
        g_clear_pointer(&name, g_free);
    g_ptr_array_add(slot->arguments,
                    g_strconcat(name ? name : "", "\n", literal ? literal : "", NULL));
}

static void note_object(Reading *reading, CXCursor call, CXCursor argument)
{
    CXCursor value = fm_cursor_unwrap(argument);
    bool by_address = clang_getCursorKind(value) == CXCursor_UnaryOperator;
    CXCursor variable = fm_cursor_variable(by_address ? fm_cursor_child(value, 0) : value);
    if (clang_Cursor_isNull(variable))
        return;
    FmBodyFacts *maker = g_hash_table_lookup(reading->makers, key_of(variable));
    if (maker && maker->consumers->len < MOST_CONSUMERS) {
        g_autofree char *name = fm_cursor_name(call);
        fm_strings_add_once(maker->consumers, name);
    } else if (!maker && by_address) {
        g_hash_table_insert(reading->makers, key_of(variable), called_body(reading, call));
    }
}

static void note_call(Reading *reading, CXCursor call)
{
    FmBodyFacts *body = called_body(reading, call);
    if (body) {
        body->callers++;
        body->is_tested |= reading->is_test;
    }
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, i);
        if (body)
            note_constant(fm_facts_parameter(reading->facts, body, i), argument);
        if (fm_cursor_is_pointer(argument))
            note_object(reading, call, argument);
    }
}

static bool read_node(const FmCursorNode *node, void *data)
{
    if (!node->parent->parent && fm_cursor_is_system(node->cursor))
        return false;
    if (fm_cursor_is_function(node->kind)) {
        CXFile file;
        unsigned offset;
        CXTranslationUnit unit = clang_Cursor_getTranslationUnit(node->cursor);
        clang_getExpansionLocation(clang_getCursorLocation(node->cursor), &file, NULL, NULL,
                                   &offset);
        return clang_Location_isFromMainFile(clang_getLocationForOffset(unit, file, offset));
    }
    if (node->kind == CXCursor_CallExpr)
        note_call(data, node->cursor);
    else if (node->kind == CXCursor_VarDecl)
        note_assignment(data, node->cursor, fm_cursor_child(node->cursor, -1));
    else if (node->kind == CXCursor_BinaryOperator && fm_uses_is_assignment(node->cursor))
        note_assignment(data, fm_cursor_variable(fm_cursor_child(node->cursor, 0)),
                        fm_cursor_child(node->cursor, 1));
    return node->kind != CXCursor_UnaryExpr;
}

void fm_callers_read(FmFacts *facts, const FmParsed *parsed, bool is_test)
{
    g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL);
    Reading reading = {facts, makers, is_test};
    fm_cursor_walk(clang_getTranslationUnitCursor(parsed->unit), read_node, &reading);
}

static guint count_of(GHashTable *counts, const char *example)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, example));
}

static int by_count(const void *left, const void *right, void *counts)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int difference = (int)count_of(counts, b) - (int)count_of(counts, a);
    return difference ? difference : strcmp(a, b);
}

void fm_callers_examples(const FmSlotFacts *slot, GHashTable *constants, GPtrArray *examples)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FM_EACH(const char, argument, slot->arguments) {
        g_auto(GStrv) forms = g_strsplit(argument, "\n", 2);
        const char *example = g_hash_table_contains(constants, forms[0]) ? forms[0] : forms[1];
        if (!*example)
            continue;
        fm_strings_add_once(examples, example);
        g_hash_table_insert(counts, g_strdup(example),
                            GUINT_TO_POINTER(count_of(counts, example) + 1));
    }
    /* A rare NULL is a test of the error path, not the custom. */
    guint position;
    if (count_of(counts, "NULL") * 2 < slot->arguments->len &&
        g_ptr_array_find_with_equal_func(examples, "NULL", g_str_equal, &position))
        g_ptr_array_remove_index(examples, position);
    g_ptr_array_sort_with_data(examples, by_count, counts);
    g_ptr_array_set_size(examples, MIN(examples->len, MOST_EXAMPLES));
}
