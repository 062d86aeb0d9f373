#include "api/reader/bodies.h"

#include "api/names.h"
#include "api/reader/declarations.h"
#include "api/reader/libc.h"
#include "api/reader/uses.h"
#include "base/file.h"

enum {
    FORWARDER_LINES = 8
};

/* A parameter or local variable of the function that is being read. */
typedef struct {
    FmSlotFacts *slot; /* the parameter or field whose value it holds, or NULL */
    GArray *values;    /* CXCursor: the expressions assigned to it */
    FmSlotFacts *own;  /* what is done with it, whatever it holds */
    bool is_returned;
} Local;

typedef struct {
    FmFacts *facts;
    FmLanguage language;
    FmBodyFacts *body;
    bool returns_pointer;
    GHashTable *locals; /* by the hash of the declaration */
} Reading;

static void local_free(void *data)
{
    Local *local = data;
    g_array_unref(local->values);
    g_free(local);
}

static Local *local_for(Reading *reading, CXCursor variable)
{
    void *key = GUINT_TO_POINTER(clang_hashCursor(variable));
    Local *local = g_hash_table_lookup(reading->locals, key);
    if (!local) {
        local = g_new0(Local, 1);
        local->values = g_array_new(FALSE, FALSE, sizeof(CXCursor));
        g_hash_table_insert(reading->locals, key, local);
    }
    return local;
}

static void note_mention(Reading *reading, FmSlotFacts *slot, const FmCursorNode *node)
{
    CXCursor copy = fm_uses_note(reading->facts, &slot, node);
    if (clang_Cursor_isNull(copy))
        return;
    Local *local = local_for(reading, copy);
    /* A field stands for all objects of its type, so a parameter's own inside says more. */
    if (!local->slot || (local->slot->is_field && !slot->is_field))
        local->slot = slot;
}

static bool is_callee(const FmCursorNode *node)
{
    while (node->parent && fm_cursor_is_wrapper(node->parent->kind))
        node = node->parent;
    return node->parent && node->parent->kind == CXCursor_CallExpr;
}

/* A function whose address is taken may be behind any pointer of its type. */
static void note_address(Reading *reading, CXCursor function)
{
    FmFacts *facts = reading->facts;
    FmBodyFacts *target = fm_facts_body(facts, function);
    FmBodyFacts *dispatch = fm_facts_dispatch(facts, clang_getCursorType(function));
    g_autofree char *name = fm_cursor_name(function);
    const FmLibcFunction *known = fm_cursor_is_system(function) ? fm_libc_find(name) : NULL;
    if (known) {
        target->ownership = known->allocates ? FM_RESULT_FRESH : FM_RESULT_UNKNOWN;
        target->allocates = known->allocates;
        target->frees = known->uses[0] & FM_USE_FREED;
        fm_facts_parameter(facts, target, 0)->uses = known->uses[0];
    }
    fm_facts_link(dispatch->callees, target);
    fm_facts_link(dispatch->forwards, target);
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++)
        fm_facts_link(fm_facts_parameter(facts, dispatch, i)->flows,
                      fm_facts_parameter(facts, target, i));
}

static void note_reference(Reading *reading, const FmCursorNode *node)
{
    CXCursor named = clang_getCursorReferenced(node->cursor);
    enum CXCursorKind kind = clang_getCursorKind(named);
    if (kind == CXCursor_FieldDecl) {
        if (!fm_cursor_is_system(named))
            note_mention(reading, fm_facts_field(reading->facts, named), node);
    } else if (kind == CXCursor_ParmDecl || kind == CXCursor_VarDecl) {
        Local *local = local_for(reading, named);
        if (local->slot)
            note_mention(reading, local->slot, node);
        if (!local->own && reading->returns_pointer && kind == CXCursor_VarDecl &&
            fm_cursor_is_pointer(named))
            local->own = fm_facts_local(reading->facts);
        if (local->own)
            fm_uses_note(reading->facts, &(FmSlotFacts *){local->own}, node);
    } else if (kind == CXCursor_FunctionDecl) {
        if (!is_callee(node) || node->parent->position > 0)
            note_address(reading, named);
    } else if (kind == CXCursor_CXXMethod && node->parent->kind == CXCursor_UnaryOperator &&
               !clang_CXXMethod_isStatic(named)) {
        fm_facts_link(fm_facts_member_dispatch(reading->facts)->callees,
                      fm_facts_body(reading->facts, named));
    }
}

static void note_call(Reading *reading, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    FmBodyFacts *body = reading->body;
    if (!fm_cursor_is_function(clang_getCursorKind(callee))) {
        CXType type = clang_getCursorType(fm_cursor_child(call, 0));
        fm_facts_link(body->callees, fm_facts_dispatch(reading->facts, type));
    } else if (fm_cursor_is_system(callee)) {
        g_autofree char *name = fm_cursor_name(callee);
        const FmLibcFunction *known = fm_libc_find(name);
        if (!known || clang_getCursorLanguage(callee) != CXLanguage_C ||
            clang_Cursor_getNumTemplateArguments(callee) >= 0)
            return;
        body->outside |= known->reaches_outside;
        body->allocates |= known->allocates;
        body->writes_stream |=
            ((known->uses[0] | known->uses[3]) & FM_USE_SINK) && known->uses[2] & FM_USE_SIZE;
        body->reads_stream |=
            ((known->uses[0] | known->uses[2] | known->uses[3]) & FM_USE_SOURCE) != 0;
        body->frees |= (known->uses[0] & FM_USE_FREED) != 0;
    } else {
        fm_facts_link(body->callees, fm_facts_body(reading->facts, callee));
    }
}

static void note_returned_call(Reading *reading, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    g_autofree char *name = fm_cursor_name(callee);
    const FmLibcFunction *known = fm_libc_find(name);
    bool is_direct = fm_cursor_is_function(clang_getCursorKind(callee));
    if (is_direct && !fm_cursor_is_system(callee))
        fm_facts_link(reading->body->forwards, fm_facts_body(reading->facts, callee));
    else if (is_direct && known && known->allocates)
        reading->body->ownership = FM_RESULT_FRESH;
    else if (!is_direct)
        fm_facts_link(
            reading->body->forwards,
            fm_facts_dispatch(reading->facts, clang_getCursorType(fm_cursor_child(call, 0))));
}

/* What such a struct points to outlives it, so returning a member tells nothing of who owns that.
 */
static bool is_local_struct(CXCursor expression)
{
    CXCursor variable = fm_cursor_variable(fm_cursor_unwrap(expression));
    return clang_getCursorKind(variable) == CXCursor_VarDecl && !fm_cursor_is_pointer(variable) &&
           clang_Cursor_hasVarDeclGlobalStorage(variable) != 1;
}

static void note_returned_value(Reading *reading, CXCursor expression)
{
    CXCursor value = fm_cursor_unwrap(expression);
    CXCursor variable = fm_cursor_variable(value);
    enum CXCursorKind kind = clang_getCursorKind(value);
    if (kind == CXCursor_CallExpr) {
        note_returned_call(reading, value);
    } else if (kind == CXCursor_CXXNewExpr) {
        reading->body->ownership = FM_RESULT_FRESH;
    } else if (kind == CXCursor_ConditionalOperator) {
        note_returned_value(reading, fm_cursor_child(value, 1));
        note_returned_value(reading, fm_cursor_child(value, 2));
    } else if (clang_getCursorKind(variable) == CXCursor_VarDecl) {
        Local *local = local_for(reading, variable);
        if (local->is_returned)
            return;
        local->is_returned = true;
        if (local->own)
            fm_facts_link(reading->body->returned, local->own);
        for (guint i = 0; i < local->values->len; i++)
            note_returned_value(reading, g_array_index(local->values, CXCursor, i));
    } else if (kind == CXCursor_MemberRefExpr && is_local_struct(fm_cursor_child(value, 0))) {
        return;
    } else if (kind == CXCursor_MemberRefExpr || kind == CXCursor_ArraySubscriptExpr ||
               kind == CXCursor_StringLiteral || kind == CXCursor_DeclRefExpr) {
        reading->body->ownership = MAX(reading->body->ownership, FM_RESULT_BORROWED);
    }
}

static void note_return(Reading *reading, const FmCursorNode *node)
{
    CXCursor value = fm_cursor_child(node->cursor, 0);
    FmReturns *returns = &reading->body->returns;
    gint64 number;
    if (!fm_cursor_integer(value, &number)) {
        note_returned_value(reading, value);
        return;
    }
    g_autofree char *name = fm_cursor_identifier(value);
    if (name && fm_names_suggest(name, FM_NAMES_SUCCESS))
        fm_text_set(&returns->named, name);
    bool on_main_path =
        node->parent->kind == CXCursor_CompoundStmt && !node->parent->parent->parent;
    bool is_failure = name && fm_names_suggest(name, FM_NAMES_FAILURE) && !returns->named;
    if (on_main_path && !returns->has_main && number >= 0 && !is_failure) {
        returns->has_main = true;
        returns->main = number;
    } else {
        returns->early_negative |= number < 0;
        returns->early_zero |= number == 0;
        returns->early_positive |= number > 0;
    }
}

static void note_value(Reading *reading, CXCursor variable, CXCursor value)
{
    enum {
        MOST_VALUES = 6
    };
    if (clang_getCursorKind(variable) != CXCursor_VarDecl)
        return;
    GArray *values = local_for(reading, variable)->values;
    if (values->len < MOST_VALUES)
        g_array_append_val(values, value);
}

static bool is_global(CXCursor place)
{
    CXCursor variable = fm_cursor_variable(place);
    return clang_getCursorKind(variable) == CXCursor_VarDecl &&
           clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 &&
           !fm_cursor_is_function(clang_getCursorKind(clang_getCursorSemanticParent(variable)));
}

static void note_assignment(Reading *reading, CXCursor assignment)
{
    CXCursor left = fm_cursor_child(assignment, 0), place = fm_cursor_unwrap(left);
    note_value(reading, fm_cursor_variable(left), fm_cursor_child(assignment, 1));
    bool is_table = false;
    for (; clang_getCursorKind(place) == CXCursor_ArraySubscriptExpr; is_table = true)
        place = fm_cursor_unwrap(fm_cursor_child(place, 0));
    if (!reading->body)
        return;
    CXCursor value = fm_cursor_child(assignment, 1);
    reading->body->fills_globals |=
        is_global(place) &&
        (is_table || (fm_cursor_is_pointer(left) && !fm_cursor_is_null_pointer(value)));
    while (clang_getCursorKind(place) == CXCursor_MemberRefExpr && !is_global(place))
        place = fm_cursor_unwrap(fm_cursor_child(place, 0));
    reading->body->sets_global |=
        is_global(place) && clang_getCursorKind(fm_cursor_variable(value)) == CXCursor_ParmDecl;
}

static bool read_node(const FmCursorNode *node, void *data)
{
    Reading *reading = data;
    if (node->kind == CXCursor_DeclRefExpr || node->kind == CXCursor_MemberRefExpr)
        note_reference(reading, node);
    else if (node->kind == CXCursor_CallExpr && reading->body)
        note_call(reading, node->cursor);
    else if (node->kind == CXCursor_ReturnStmt && reading->body)
        note_return(reading, node);
    else if (node->kind == CXCursor_CXXThrowExpr)
        reading->facts->throws = true;
    else if (node->kind == CXCursor_VarDecl)
        note_value(reading, node->cursor, fm_cursor_child(node->cursor, -1));
    else if (node->kind == CXCursor_BinaryOperator && fm_uses_is_assignment(node->cursor))
        note_assignment(reading, node->cursor);
    else if (node->kind == CXCursor_CXXDeleteExpr && reading->body)
        reading->body->frees = true;
    /* The operand of sizeof is not evaluated. */
    return node->kind != CXCursor_UnaryExpr;
}

/* A call to a virtual method may end in any method that overrides it. */
static void note_overrides(Reading *reading, CXCursor method)
{
    CXCursor *bases = NULL;
    unsigned count = 0;
    clang_getOverriddenCursors(method, &bases, &count);
    for (unsigned i = 0; i < count; i++)
        fm_facts_link(fm_facts_body(reading->facts, bases[i])->callees, reading->body);
    clang_disposeOverriddenCursors(bases);
}

static void read_function(Reading *reading, CXCursor definition)
{
    FmBodyFacts *body = reading->body;
    FmFunction *function = body->function = fm_function_new();
    g_autofree char *file = fm_cursor_file(definition, &function->line);
    function->name = fm_cursor_qualified_name(definition);
    function->path = g_strdup(fm_path_below(reading->facts->project->sandbox_root, file));
    function->end_line = fm_cursor_end_line(definition);
    body->comment = fm_declaration_comment(definition);
    body->undeclared = fm_declaration_without_header(definition, reading->language);

    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++) {
        CXCursor parameter = clang_Cursor_getArgument(definition, i);
        FmSlotFacts *slot = fm_facts_parameter(reading->facts, body, i);
        slot->name = fm_cursor_name(parameter);
        slot->is_forwarded = function->end_line - function->line <= FORWARDER_LINES;
        local_for(reading, parameter)->slot = slot;
    }
    reading->returns_pointer =
        clang_getCanonicalType(clang_getCursorResultType(definition)).kind == CXType_Pointer;
    note_overrides(reading, definition);
    fm_cursor_walk(definition, read_node, reading);
}

static bool read_declaration(const FmCursorNode *node, void *data)
{
    Reading *reading = data;
    if (!clang_isDeclaration(node->kind) || fm_cursor_is_system(node->cursor))
        return false;
    g_hash_table_remove_all(reading->locals);
    reading->body = NULL;
    if (node->kind == CXCursor_VarDecl) {
        fm_cursor_walk(node->cursor, read_node, reading);
    } else if (fm_cursor_is_function(node->kind) && clang_isCursorDefinition(node->cursor)) {
        reading->body = fm_facts_body(reading->facts, node->cursor);
        if (!reading->body->function)
            read_function(reading, node->cursor);
    }
    return fm_cursor_is_scope(node->kind);
}

void fm_bodies_read(FmFacts *facts, const FmParsed *parsed, FmLanguage language)
{
    g_autoptr(GHashTable) locals = g_hash_table_new_full(NULL, NULL, NULL, local_free);
    Reading reading = {facts, language, .locals = locals};
    fm_cursor_walk(clang_getTranslationUnitCursor(parsed->unit), read_declaration, &reading);
}
