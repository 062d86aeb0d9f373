#include "api/reader/uses.h"

#include <fcntl.h>
#include <string.h>

#include "api/reader/libc.h"

typedef struct {
    FmFacts *facts;
    FmSlotFacts *slot;
    bool is_pointer;
    bool is_record;   /* it points to one */
    bool is_asserted; /* the mention stands in an assertion */
    CXCursor copy;
} Mention;

bool fm_uses_is_assignment(CXCursor binary)
{
    /* Every other operator has a conversion around its left side, which loads the value. */
    CXCursor left = fm_cursor_child(binary, 0);
    while (clang_getCursorKind(left) == CXCursor_ParenExpr)
        left = fm_cursor_child(left, 0);
    switch (clang_getCursorKind(left)) {
    case CXCursor_DeclRefExpr:
        return !clang_Cursor_isNull(fm_cursor_variable(left));
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
        return true;
    case CXCursor_UnaryOperator: {
        g_autofree char *sign = fm_cursor_operator(left);
        return g_str_equal(sign, "*");
    }
    default:
        return false;
    }
}

/* Whether the value of `node` ends up deciding an if or a switch. */
static bool decides_branch(const FmCursorNode *node)
{
    while (node->parent && clang_isExpression(node->parent->kind)) {
        if (node->parent->kind == CXCursor_ConditionalOperator && node->position == 0)
            return true;
        node = node->parent;
    }
    return node->parent && node->position == 0 &&
           (node->parent->kind == CXCursor_IfStmt || node->parent->kind == CXCursor_SwitchStmt);
}

/* `place` is what the pointer leads to: *p, p[i] or p->field. Returns it where it leads further. */
static const FmCursorNode *note_access(Mention *mention, const FmCursorNode *place)
{
    bool is_whole = place->kind == CXCursor_UnaryOperator;
    while (place->position == 0 && (place->parent->kind == CXCursor_ParenExpr ||
                                    place->parent->kind == CXCursor_MemberRefExpr))
        place = place->parent;
    int uses = FM_USE_READ;
    g_autofree char *sign = place->parent->kind == CXCursor_UnaryOperator
                                ? fm_cursor_operator(place->parent->cursor)
                                : g_strdup("");
    bool is_address = g_str_equal(sign, "&");
    if (place->position == 0 && place->parent->kind == CXCursor_BinaryOperator)
        uses = FM_USE_WRITTEN |
               (is_whole && place->kind != CXCursor_MemberRefExpr ? FM_USE_CLEARED : 0);
    else if (is_address)
        uses = 0;
    else if (g_str_equal(sign, "++") || g_str_equal(sign, "--") ||
             (place->position == 0 && place->parent->kind == CXCursor_CompoundAssignOperator))
        uses |= FM_USE_WRITTEN;
    if (mention->is_asserted)
        uses |= FM_USE_ASSERTED;
    else if (decides_branch(place))
        uses |= FM_USE_INSPECTED;
    mention->slot->uses |= uses | FM_USE_UNCHECKED;
    if (uses & FM_USE_WRITTEN || mention->slot->is_field ||
        !(is_address || fm_cursor_is_pointer(place->cursor)))
        return NULL;
    mention->slot = fm_facts_inside(mention->facts, mention->slot);
    mention->is_pointer = true;
    return is_address ? place->parent : place;
}

static void note_constant(FmSlotFacts *slot, CXCursor expression)
{
    g_autofree char *name = fm_cursor_identifier(expression);
    if (name)
        fm_strings_add_once(slot->constants, name);
}

/* Zero and less are left out: a test for those only turns nonsense away. */
static void note_number(FmSlotFacts *slot, CXCursor expression, int spread)
{
    gint64 value;
    if (!fm_cursor_integer(expression, &value) || value <= 0 || value >= G_MAXINT)
        return;
    for (gint64 number = MAX(value - spread, 1); number <= value + spread; number++) {
        g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
        fm_strings_add_once(slot->numbers, text);
    }
}

static bool note_case(const FmCursorNode *node, void *slot)
{
    if (node->kind == CXCursor_CaseStmt) {
        note_constant(slot, fm_cursor_child(node->cursor, 0));
        note_number(slot, fm_cursor_child(node->cursor, 0), 0);
    }
    return node->kind == CXCursor_CaseStmt || node->kind == CXCursor_CompoundStmt;
}

static void note_copy(Mention *mention, CXCursor variable)
{
    enum CXCursorKind kind = clang_getCursorKind(variable);
    if (kind == CXCursor_ParmDecl ||
        (kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(variable) != 1)) {
        mention->copy = variable;
        return;
    }
    mention->slot->uses |= FM_USE_STORED;
    if (kind == CXCursor_FieldDecl)
        fm_facts_link(mention->slot->flows, fm_facts_field(mention->facts, variable));
}

static void note_test(Mention *mention)
{
    if (!mention->is_asserted)
        mention->slot->uses |= mention->is_pointer ? FM_USE_CHECKED : 0;
    else
        mention->slot->uses |= mention->is_pointer ? FM_USE_UNCHECKED : FM_USE_ASSERTED;
}

static void note_number_operator(Mention *mention, const FmCursorNode *binary, CXCursor other)
{
    g_autofree char *sign = fm_cursor_operator(binary->cursor);
    FmSlotFacts *slot = mention->slot;
    if (g_str_equal(sign, "&")) {
        slot->uses |= FM_USE_MASK;
        note_constant(slot, other);
    } else if (g_str_equal(sign, "==") || g_str_equal(sign, "!=")) {
        note_constant(slot, other);
        note_number(slot, other, 0);
    } else if ((*sign == '<' || *sign == '>') && sign[1] != sign[0] && !mention->is_asserted) {
        slot->uses |= FM_USE_CHECKED;
        note_number(slot, other, 1);
    }
}

/* Returns whether the operator's result still stands for the value. */
static bool note_binary(Mention *mention, const FmCursorNode *operand)
{
    const FmCursorNode *binary = operand->parent;
    CXCursor other = fm_cursor_child(binary->cursor, 1 - operand->position);
    bool gives_pointer = fm_cursor_is_pointer(binary->cursor);
    if (binary->kind == CXCursor_BinaryOperator && fm_uses_is_assignment(binary->cursor)) {
        if (operand->position == 1)
            note_copy(mention, fm_cursor_variable(other));
        return false;
    }
    if (gives_pointer) {
        mention->slot->uses |= mention->is_pointer ? FM_USE_ARRAY : FM_USE_INDEX | FM_USE_UNCHECKED;
        return mention->is_pointer;
    }
    if (!mention->is_pointer)
        note_number_operator(mention, binary, other);
    g_autofree char *sign = fm_cursor_operator(binary->cursor);
    bool is_logical = g_str_equal(sign, "&&") || g_str_equal(sign, "||");
    if (is_logical || !fm_cursor_is_pointer(other) || fm_cursor_is_null_pointer(other))
        note_test(mention);
    return false;
}

static const FmCursorNode *note_unary(Mention *mention, const FmCursorNode *unary)
{
    g_autofree char *sign = fm_cursor_operator(unary->cursor);
    if (g_str_equal(sign, "*"))
        return clang_getCanonicalType(clang_getCursorType(unary->cursor)).kind ==
                       CXType_FunctionProto
                   ? unary
                   : note_access(mention, unary);
    if (g_str_equal(sign, "!"))
        note_test(mention);
    bool steps = mention->is_pointer && (g_str_equal(sign, "++") || g_str_equal(sign, "--"));
    if (steps)
        mention->slot->uses |= FM_USE_ARRAY;
    return steps ? unary : NULL;
}

static int argument_position(CXCursor call, const FmCursorNode *argument)
{
    CXSourceRange extent = clang_getCursorExtent(argument->cursor);
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        if (clang_equalRanges(clang_getCursorExtent(clang_Cursor_getArgument(call, i)), extent))
            return i;
    }
    return -1;
}

/* Whether a call opens its first argument for reading or for writing, where a constant says so. */
static int direction_of(CXCursor call, const char *name)
{
    bool has_mode = g_str_has_prefix(name, "fopen") || g_str_equal(name, "fdopen");
    g_autofree char *way = has_mode || g_str_has_prefix(name, "open")
                               ? fm_cursor_literal(clang_Cursor_getArgument(call, 1))
                               : NULL;
    if (!way)
        return 0;
    bool writes = has_mode ? way[0] == '"' && strchr("wa", way[1])
                           : (g_ascii_strtoll(way, NULL, 10) & O_ACCMODE) == O_WRONLY;
    return writes ? FM_USE_SINK : FM_USE_SOURCE;
}

/* Returns whether the call only converts the value, as a string's constructor does. */
static bool note_argument(Mention *mention, const FmCursorNode *argument)
{
    CXCursor call = argument->parent->cursor;
    CXCursor callee = clang_getCursorReferenced(call);
    int position = argument_position(call, argument);
    FmSlotFacts *slot = mention->slot;
    if (position < 0) {
        slot->uses |= FM_USE_UNCHECKED;
        return false;
    }
    if (mention->is_asserted)
        slot->uses |= FM_USE_ASSERTED;
    else if (decides_branch(argument) && clang_Cursor_getNumArguments(call) == 1)
        slot->uses |= FM_USE_INSPECTED;

    if (!fm_cursor_is_function(clang_getCursorKind(callee))) {
        callee = fm_cursor_child(call, 0);
        FmBodyFacts *targets = fm_facts_dispatch(mention->facts, clang_getCursorType(callee));
        fm_facts_link(slot->flows, fm_facts_parameter(mention->facts, targets, position));
        return false;
    }
    g_autofree char *name = fm_cursor_name(callee);
    bool is_standard = fm_cursor_is_system(callee) || g_str_has_prefix(name, "__builtin_");
    if (!is_standard) {
        FmBodyFacts *body = fm_facts_body(mention->facts, callee);
        fm_facts_link(slot->flows, fm_facts_parameter(mention->facts, body, position));
        return false;
    }
    const FmLibcFunction *known = fm_libc_find(name);
    if (known && position < (int)G_N_ELEMENTS(known->uses))
        slot->uses |= (known->uses[position] & ~(mention->is_record ? FM_USE_ARRAY : 0)) |
                      (position == 0 ? direction_of(call, name) : 0);
    else if (mention->is_pointer)
        slot->uses |= FM_USE_READ | FM_USE_UNCHECKED;
    return position == 0 &&
           (g_str_equal(name, "basic_string") || g_str_equal(name, "__builtin_expect"));
}

static bool is_text(CXCursor expression)
{
    CXType type = clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(expression)));
    return type.kind == CXType_Char_S || type.kind == CXType_Char_U;
}

/* Where a copy of a text names a file or a command, so does the text. */
static bool follow_copy(Mention *mention, const FmCursorNode *argument)
{
    CXCursor call = argument->parent->cursor;
    if (mention->slot->is_field || clang_Cursor_getNumArguments(call) != 1 || !is_text(call) ||
        !is_text(argument->cursor))
        return false;
    FmSlotFacts *copy = fm_facts_local(mention->facts);
    copy->is_copy = true;
    fm_facts_link(mention->slot->flows, copy);
    mention->slot = copy;
    return true;
}

/* Returns the node that stands for the value from here on, or NULL. */
static const FmCursorNode *note_member(Mention *mention, const FmCursorNode *member)
{
    g_autofree char *name = fm_cursor_name(member->cursor);
    if (member->parent->kind == CXCursor_CallExpr && g_str_equal(name, "c_str"))
        return member->parent;
    CXCursor named = clang_getCursorReferenced(member->cursor);
    if (clang_getCursorKind(named) == CXCursor_CXXMethod && !clang_CXXMethod_isConst(named))
        mention->slot->uses |= FM_USE_CHANGED;
    return note_access(mention, member);
}

/* Likewise. */
static const FmCursorNode *note_parent(Mention *mention, const FmCursorNode *node)
{
    const FmCursorNode *parent = node->parent;
    switch (parent->kind) {
    case CXCursor_MemberRefExpr:
        return note_member(mention, parent);
    case CXCursor_ArraySubscriptExpr:
        mention->slot->uses |= node->position ? FM_USE_INDEX | FM_USE_UNCHECKED : FM_USE_ARRAY;
        return node->position == 0 ? note_access(mention, parent) : NULL;
    case CXCursor_UnaryOperator:
        return note_unary(mention, parent);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return note_binary(mention, node) ? parent : NULL;
    case CXCursor_ConditionalOperator:
    case CXCursor_IfStmt:
    case CXCursor_WhileStmt:
        if (node->position == 0)
            note_test(mention);
        return node->position > 0 && parent->kind == CXCursor_ConditionalOperator ? parent : NULL;
    case CXCursor_SwitchStmt:
        if (mention->slot->inside != mention->slot)
            fm_cursor_walk(parent->cursor, note_case, mention->slot);
        return NULL;
    case CXCursor_CallExpr:
        return note_argument(mention, node) || follow_copy(mention, node) ? parent : NULL;
    case CXCursor_CXXDeleteExpr:
        mention->slot->uses |= FM_USE_FREED;
        return NULL;
    case CXCursor_VarDecl:
        note_copy(mention, parent->cursor);
        return NULL;
    case CXCursor_InitListExpr:
        mention->slot->uses |= FM_USE_STORED;
        return NULL;
    case CXCursor_Constructor: /* an initialiser, which follows the name of its member */
        if (node->position > 0)
            note_copy(mention, clang_getCursorReferenced(
                                   fm_cursor_child(parent->cursor, node->position - 1)));
        return NULL;
    default:
        return fm_cursor_is_wrapper(parent->kind) ? parent : NULL;
    }
}

CXCursor fm_uses_note(FmFacts *facts, FmSlotFacts **slot, const FmCursorNode *mention)
{
    g_autofree char *macro = fm_cursor_macro(mention->cursor);
    Mention state = {
        facts,
        *slot,
        fm_cursor_is_pointer(mention->cursor),
        clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(mention->cursor))).kind ==
            CXType_Record,
        strcasestr(macro, "assert") != NULL,
        clang_getNullCursor()};
    for (const FmCursorNode *node = mention; node && node->parent;)
        node = note_parent(&state, node);
    *slot = state.slot;
    return state.copy;
}
