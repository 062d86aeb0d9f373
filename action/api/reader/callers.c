#include "api/reader/callers.h"

#include <string.h>

#include "api/reader/declarations.h"
#include "api/reader/libc.h"
#include "api/reader/templates.h"
#include "api/reader/types.h"
#include "api/reader/uses.h"

enum {
    MOST_SITES = 300,
    MOST_STEPS = 30000,
    MOST_ERROR_SITES = 2,
    DEEPEST_HELPER = 3,
    DEEPEST_NESTING = 200
};

/* Its strings are interned. */
typedef struct {
    FmPassedKind kind;
    int variable;
    const char *text;
    const char *literal;
    const char *type;
    bool is_declared;
} Value;

typedef struct {
    FmFacts *facts;
    GPtrArray *sites;
    GHashTable *values; /* the key of a variable to its Value */
    GString *branch;
    Value returned;
    int last_number; /* of variables, loops and branches */
    int loop;
    int helpers;
    int nesting;
    int steps;
} Reading;

static Value evaluate(Reading *reading, CXCursor cursor);

static const char *intern(char *text)
{
    const char *kept = g_intern_string(text);
    g_free(text);
    return kept;
}

static Value fresh(Reading *reading)
{
    return (Value){FM_PASSED_VARIABLE, ++reading->last_number};
}

static bool is_callers_own(const Reading *reading, CXCursor declaration)
{
    g_autofree char *file = fm_cursor_file(declaration, NULL);
    return !fm_cursor_is_system(declaration) &&
           !fm_strings_contain(reading->facts->project->headers, file) &&
           (fm_cursor_is_in_main_file(declaration) || fm_cursor_is_beside_main_file(declaration));
}

static bool is_record(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor)).kind == CXType_Record;
}

/* Names a variable, or a member of one of the caller's own structs. NULL for anything else. */
static const char *key_of(const Reading *reading, CXCursor expression)
{
    CXCursor variable = clang_isDeclaration(clang_getCursorKind(expression))
                            ? expression
                            : fm_cursor_variable(expression);
    if (clang_Cursor_isNull(variable) ||
        (clang_getCursorKind(variable) == CXCursor_FieldDecl && !is_callers_own(reading, variable)))
        return NULL;
    return intern(g_strdup_printf("%u", clang_hashCursor(clang_getCanonicalCursor(variable))));
}

static void bind(Reading *reading, const char *key, Value value)
{
    if (key)
        g_hash_table_insert(reading->values, (char *)key, g_memdup2(&value, sizeof value));
}

static void add_passed(FmRawSite *raw, Value value)
{
    FmPassed *passed = fm_passed_new();
    *passed = (FmPassed){value.kind, value.variable, g_strdup(value.text), g_strdup(value.type),
                         value.is_declared};
    g_ptr_array_add(raw->site->passed, passed);
    g_ptr_array_add(raw->literals, (char *)value.literal);
}

static FmRawSite *add_site(Reading *reading, CXCursor cursor, Value object)
{
    FmRawSite *raw = g_new0(FmRawSite, 1);
    *raw = (FmRawSite){fm_call_site_new(), .literals = g_ptr_array_new()};
    g_free(fm_cursor_file(cursor, &raw->site->line));
    raw->site->object = (FmPassed){object.kind, object.variable, .is_declared = object.is_declared};
    raw->site->loop = reading->loop;
    raw->site->branch = g_strdup(reading->branch->str);
    g_ptr_array_add(reading->sites, raw);
    return raw;
}

static void set_field(Reading *reading, CXCursor at, Value object, CXCursor field, Value value)
{
    if (object.kind != FM_PASSED_VARIABLE || fm_cursor_is_system(field))
        return;
    FmRawSite *raw = add_site(reading, at, object);
    raw->site->record = fm_type_name_of(clang_getCursorSemanticParent(field));
    raw->site->field = fm_cursor_name(field);
    add_passed(raw, value);
}

static void initialise_struct(Reading *reading, Value object, CXCursor list)
{
    CXCursor record = clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(list)));
    g_autoptr(GArray) members = fm_cursor_children(record), items = fm_cursor_children(list);
    for (guint i = 0, next = 0; i < items->len; i++) {
        CXCursor item = g_array_index(items, CXCursor, i), first = fm_cursor_child(item, 0);
        bool is_named = clang_getCursorKind(first) == CXCursor_MemberRef;
        while (next < members->len &&
               clang_getCursorKind(g_array_index(members, CXCursor, next)) != CXCursor_FieldDecl)
            next++;
        if (!is_named && next == members->len)
            return;
        CXCursor field =
            is_named ? clang_getCursorReferenced(first) : g_array_index(members, CXCursor, next++);
        Value value = evaluate(reading, is_named ? fm_cursor_child(item, -1) : item);
        if (is_callers_own(reading, field))
            bind(reading, key_of(reading, field), value);
        else if (g_strcmp0(value.literal, "0") != 0 && g_strcmp0(value.literal, "NULL") != 0)
            set_field(reading, item, object, field, value);
    }
}

static Value declare(Reading *reading, CXCursor variable)
{
    const char *key = key_of(reading, variable);
    CXCursor start = clang_Cursor_getVarDeclInitializer(variable);
    Value value = fresh(reading);
    value.is_declared = is_record(variable);
    bind(reading, key, value);
    enum CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(variable)).kind;
    if (clang_Cursor_isNull(start) || kind == CXType_ConstantArray ||
        kind == CXType_IncompleteArray)
        return value;
    if (value.is_declared &&
        clang_getCursorKind(fm_cursor_unwrap(start)) == CXCursor_InitListExpr) {
        initialise_struct(reading, value, fm_cursor_unwrap(start));
        return value;
    }
    Value given = evaluate(reading, start);
    if (given.kind != FM_PASSED_UNKNOWN)
        bind(reading, key, value = given);
    return value;
}

static Value constant(Reading *reading, CXCursor expression)
{
    Value value = {FM_PASSED_CONSTANT, .text = intern(fm_cursor_text(expression)),
                   .literal = intern(fm_cursor_literal(expression))};
    if (clang_getCursorKind(fm_cursor_unwrap(expression)) == CXCursor_StringLiteral)
        value.variable = ++reading->last_number;
    if (!value.literal)
        return value.variable ? fresh(reading) : (Value){0};
    return value;
}

static Value look_up(Reading *reading, CXCursor expression)
{
    CXCursor variable = fm_cursor_variable(expression);
    const char *key = key_of(reading, expression);
    const Value *known = key ? g_hash_table_lookup(reading->values, key) : NULL;
    if (known)
        return *known;
    bool is_global = clang_getCursorKind(variable) == CXCursor_VarDecl;
    if (is_global && !is_callers_own(reading, variable))
        return (Value){FM_PASSED_CONSTANT, .text = intern(fm_cursor_text(expression)),
                       .literal = intern(fm_cursor_literal(expression))};
    if (is_global)
        return declare(reading, variable);
    Value value = fresh(reading);
    value.is_declared =
        key && clang_getCursorKind(variable) == CXCursor_FieldDecl && is_record(variable);
    bind(reading, key, value);
    return value;
}

static bool calls_libc(CXCursor call, const FmLibcFunction **known)
{
    g_autofree char *name = fm_cursor_name(call);
    *known = fm_libc_find(name);
    return *known != NULL;
}

/* Whether a statement ends by going elsewhere, or, with `is_for_good`, by never returning. */
static bool leaves(CXCursor statement, bool is_for_good, int depth)
{
    CXCursor inner = fm_cursor_unwrap(statement);
    enum CXCursorKind kind = clang_getCursorKind(inner);
    const FmLibcFunction *known;
    if (kind == CXCursor_CallExpr && calls_libc(inner, &known))
        return known->leaves;
    if (kind == CXCursor_CallExpr)
        return depth > 0 &&
               leaves(
                   fm_cursor_child(clang_getCursorDefinition(clang_getCursorReferenced(inner)), -1),
                   true, depth - 1);
    if (kind == CXCursor_CompoundStmt || kind == CXCursor_DoStmt)
        return leaves(fm_cursor_child(inner, kind == CXCursor_DoStmt ? 0 : -1), is_for_good, depth);
    return kind == CXCursor_CXXThrowExpr ||
           (!is_for_good && (kind == CXCursor_ReturnStmt || kind == CXCursor_GotoStmt ||
                             kind == CXCursor_BreakStmt || kind == CXCursor_ContinueStmt));
}

static Value refer(Reading *reading, CXCursor expression)
{
    CXCursor named = clang_getCursorReferenced(fm_cursor_unwrap(expression));
    if (!clang_Cursor_isNull(fm_cursor_variable(expression)))
        return look_up(reading, expression);
    if (!fm_cursor_is_function(clang_getCursorKind(named)))
        return constant(reading, expression);
    const char *name = intern(fm_cursor_name(named));
    if (!is_callers_own(reading, named))
        return (Value){FM_PASSED_CONSTANT, .text = name,
                       .literal = fm_cursor_is_system(named) ? name : NULL};
    bool jumps = leaves(fm_cursor_child(clang_getCursorDefinition(named), -1), true, 1);
    return (Value){jumps ? FM_PASSED_JUMP : FM_PASSED_FUNCTION};
}

static Value take_address(Reading *reading, CXCursor expression, CXCursor operand)
{
    Value value = evaluate(reading, operand);
    const char *key = key_of(reading, operand);
    CXCursor variable = fm_cursor_variable(operand);
    if (clang_getCursorKind(variable) == CXCursor_VarDecl && !is_callers_own(reading, variable))
        return (Value){FM_PASSED_CONSTANT, .text = intern(fm_cursor_text(expression))};
    if (is_record(operand) || value.kind >= FM_PASSED_FUNCTION)
        return value;
    if (value.kind != FM_PASSED_VARIABLE)
        bind(reading, key, value = fresh(reading));
    CXType type = clang_getCanonicalType(clang_getCursorType(operand));
    return (Value){FM_PASSED_ADDRESS, value.variable,
                   .type = intern(fm_cursor_take_string(clang_getTypeSpelling(type)))};
}

static Value assign(Reading *reading, CXCursor expression)
{
    CXCursor left = fm_cursor_unwrap(fm_cursor_child(expression, 0));
    Value value = evaluate(reading, fm_cursor_child(expression, 1));
    const char *key = key_of(reading, left);
    if (!key && clang_getCursorKind(left) == CXCursor_MemberRefExpr)
        set_field(reading, expression, evaluate(reading, fm_cursor_child(left, 0)),
                  clang_getCursorReferenced(left), value);
    bool is_plain = clang_getCursorKind(expression) == CXCursor_BinaryOperator;
    bind(reading, key, is_plain && value.kind != FM_PASSED_UNKNOWN ? value : fresh(reading));
    return value;
}

static Value call_system(Reading *reading, CXCursor call, const GArray *arguments, Value object)
{
    const char *name = intern(fm_cursor_name(call));
    Value first = arguments->len ? g_array_index(arguments, Value, 0) : (Value){0};
    if (strstr(name, "setjmp") && reading->sites->len > 0) {
        FmCallSite *last = ((FmRawSite *)reading->sites->pdata[reading->sites->len - 1])->site;
        last->is_jump_target |= last->result && last->result == first.variable;
    }
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    if (strstr(" strlen __builtin_strlen fread read ftell size length gcount ", word))
        return (Value){FM_PASSED_LENGTH};
    if (strstr(" c_str data get operator-> operator* move basic_string basic_string_view "
               "unique_ptr shared_ptr ",
               word))
        return object.kind ? object : first.kind ? first : fresh(reading);
    return fresh(reading);
}

static Value inline_helper(Reading *reading, CXCursor definition, const GArray *arguments)
{
    for (int i = 0; i < MIN(clang_Cursor_getNumArguments(definition), (int)arguments->len); i++) {
        Value value = g_array_index(arguments, Value, i);
        bind(reading, key_of(reading, clang_Cursor_getArgument(definition, i)),
             value.kind ? value : fresh(reading));
    }
    Value outer = reading->returned;
    reading->returned = (Value){0};
    reading->helpers++;
    evaluate(reading, fm_cursor_child(definition, -1));
    reading->helpers--;
    Value result = reading->returned;
    reading->returned = outer;
    return result.kind == FM_PASSED_VARIABLE ? result : fresh(reading);
}

static Value call_library(Reading *reading, CXCursor call, CXCursor callee, GArray *arguments,
                          Value object)
{
    FmRawSite *raw = add_site(reading, call, object);
    raw->body = fm_facts_body(reading->facts, callee);
    raw->instance = fm_templates_instance(call, callee);
    for (guint i = 0; i < arguments->len; i++) {
        Value value = g_array_index(arguments, Value, i);
        const char *before = i > 0 ? g_array_index(arguments, Value, i - 1).literal : NULL;
        g_autofree char *bytes = before && *before == '"' ? g_strcompress(before) : NULL;
        if (bytes && value.literal &&
            g_ascii_strtoull(value.literal, NULL, 10) + 2 == strlen(bytes) && strlen(bytes) > 4)
            value.kind = FM_PASSED_LENGTH;
        if (!value.type && (int)i >= clang_Cursor_getNumArguments(callee))
            value.type = intern(fm_cursor_take_string(clang_getTypeSpelling(
                clang_getCanonicalType(clang_getCursorType(clang_Cursor_getArgument(call, i))))));
        add_passed(raw, value);
    }
    Value result = fresh(reading);
    raw->site->result = result.variable;
    return result;
}

static FmCallSite *last_to_mention(const Reading *reading, int variable)
{
    for (guint i = reading->sites->len; variable && i-- > 0;) {
        FmCallSite *site = ((FmRawSite *)reading->sites->pdata[i])->site;
        FM_EACH(const FmPassed, passed, site->passed)
            if (passed->variable == variable)
                return site;
        if (site->result == variable)
            return site;
    }
    return NULL;
}

/* By libc, or by a test framework, whose bodies are mostly out of sight. */
static void note_comparison(const Reading *reading, CXCursor call, const GArray *arguments)
{
    g_autofree char *name = fm_cursor_name(call);
    if (arguments->len < 2 ||
        !g_regex_match_simple("cmp|eq|same|assert", name, G_REGEX_CASELESS, 0))
        return;
    for (guint i = 0; i < arguments->len; i++) {
        FmCallSite *site = last_to_mention(reading, g_array_index(arguments, Value, i).variable);
        for (guint other = 0; site && other < arguments->len; other++)
            if (other != i && g_array_index(arguments, Value, other).variable)
                g_array_append_val(site->compared, g_array_index(arguments, Value, other).variable);
    }
}

static Value call(Reading *reading, CXCursor expression)
{
    CXCursor callee = clang_getCursorReferenced(expression),
             first = fm_cursor_unwrap(fm_cursor_child(expression, 0));
    bool is_method =
        clang_getCursorKind(callee) == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(callee);
    bool has_dot = is_method && clang_getCursorKind(first) == CXCursor_MemberRefExpr;
    Value object = has_dot ? evaluate(reading, fm_cursor_child(first, 0)) : (Value){0};
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(Value));
    for (int i = 0; i < clang_Cursor_getNumArguments(expression); i++) {
        Value value = evaluate(reading, clang_Cursor_getArgument(expression, i));
        if (is_method && !has_dot && i == 0)
            object = value;
        else
            g_array_append_val(arguments, value);
    }
    if (!fm_cursor_is_function(clang_getCursorKind(callee)))
        return fresh(reading);
    if (arguments->len == 1 && (clang_CXXConstructor_isCopyConstructor(callee) ||
                                clang_CXXConstructor_isMoveConstructor(callee)))
        return g_array_index(arguments, Value, 0);
    note_comparison(reading, expression, arguments);
    if (fm_cursor_is_system(callee) || fm_cursor_is_builtin(callee))
        return call_system(reading, expression, arguments, object);
    CXCursor definition = clang_getCursorDefinition(callee);
    if (clang_Cursor_isNull(definition) || !is_callers_own(reading, definition))
        return call_library(reading, expression, callee, arguments, object);
    return reading->helpers < DEEPEST_HELPER ? inline_helper(reading, definition, arguments)
                                             : fresh(reading);
}

static FmRawSite *maker_of(const Reading *reading, Value value)
{
    for (guint i = reading->sites->len; value.variable && i-- > 0;)
        if (((FmRawSite *)reading->sites->pdata[i])->site->result == value.variable)
            return reading->sites->pdata[i];
    return NULL;
}

static const char *opposite(const char *sign)
{
    static const char *const pairs[] = {"==", "!=", "<", ">=", ">", "<="};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(sign, pairs[i]))
            return pairs[i ^ 1];
    return NULL;
}

/* Evaluates a condition that is `outcome` where the caller goes on. Returns the site that it tests.
 */
static FmRawSite *test(Reading *reading, CXCursor condition, bool outcome, bool is_kept)
{
    CXCursor inner = fm_cursor_unwrap(condition);
    enum CXCursorKind kind = clang_getCursorKind(inner);
    bool is_operator = kind == CXCursor_UnaryOperator ||
                       (kind == CXCursor_BinaryOperator && !fm_uses_is_assignment(inner));
    const char *sign = is_operator ? intern(fm_cursor_operator(inner)) : "";
    if (g_str_equal(sign, "!"))
        return test(reading, fm_cursor_child(inner, 0), !outcome, is_kept);
    if (g_str_equal(sign, "&&") || g_str_equal(sign, "||")) {
        bool holds_for_both = (*sign == '&') == outcome;
        FmRawSite *left =
            test(reading, fm_cursor_child(inner, 0), outcome, is_kept && holds_for_both);
        FmRawSite *right =
            test(reading, fm_cursor_child(inner, 1), outcome, is_kept && holds_for_both);
        return holds_for_both && right ? left : NULL;
    }
    bool compares = opposite(sign) != NULL;
    FmRawSite *raw =
        maker_of(reading, evaluate(reading, compares ? fm_cursor_child(inner, 0) : inner));
    Value other = compares ? evaluate(reading, fm_cursor_child(inner, 1)) : (Value){.literal = "0"};
    if (!raw || !other.literal || *other.literal == '"')
        return NULL;
    sign = compares ? sign : "!=";
    raw->last_test = intern(g_strconcat(outcome ? sign : opposite(sign), " ",
                                        *other.literal == 'N' ? "0" : other.literal, NULL));
    if (is_kept && !raw->site->test)
        raw->site->test = g_strdup(raw->last_test);
    return raw;
}

static void evaluate_apart(Reading *reading, CXCursor statement)
{
    gsize length = reading->branch->len;
    g_string_append_printf(reading->branch, "%d.", ++reading->last_number);
    evaluate(reading, statement);
    g_string_truncate(reading->branch, length);
}

/* What follows a call that succeeded is no branch; what follows a question about an object is. */
static void branch(Reading *reading, CXCursor statement)
{
    g_autoptr(GArray) parts = fm_cursor_children(statement);
    if (parts->len < 2)
        return;
    CXCursor then = g_array_index(parts, CXCursor, 1),
             otherwise = parts->len > 2 ? g_array_index(parts, CXCursor, 2) : clang_getNullCursor();
    bool then_leaves = leaves(then, false, 1), else_leaves = leaves(otherwise, false, 1);
    bool goes_into_then = else_leaves || !then_leaves;
    FmRawSite *raw = test(reading, g_array_index(parts, CXCursor, 0), goes_into_then,
                          then_leaves != else_leaves);
    bool is_question = !raw || raw->site->passed->len <= 1;
    bool is_pointer = fm_cursor_is_pointer(fm_cursor_unwrap(g_array_index(parts, CXCursor, 0)));
    guint before = reading->sites->len;
    if (goes_into_then && !then_leaves && (else_leaves || (raw && (is_pointer || !is_question))))
        evaluate(reading, then);
    else
        evaluate_apart(reading, then);
    guint in_then = reading->sites->len - before;
    /* A branch that does this much before it leaves is no way out for an error. */
    if (raw && !goes_into_then && in_then > MOST_ERROR_SITES)
        g_clear_pointer(&raw->site->test, g_free);
    if (goes_into_then)
        evaluate_apart(reading, otherwise);
    else
        evaluate(reading, otherwise);
    /* Of two branches that both go on, the one that does more with the library is that of success.
     */
    if (raw && !raw->site->test && !is_question && goes_into_then && parts->len > 2 &&
        2 * in_then > reading->sites->len - before)
        raw->site->test = g_strdup(raw->last_test);
}

static void loop(Reading *reading, CXCursor statement)
{
    g_autoptr(GArray) parts = fm_cursor_children(statement);
    enum CXCursorKind kind = clang_getCursorKind(statement);
    int outer = reading->loop;
    gint64 value = 1;
    guint condition = kind == CXCursor_WhileStmt                   ? 0
                      : kind == CXCursor_DoStmt || parts->len == 4 ? 1
                                                                   : G_MAXUINT;
    if (kind == CXCursor_DoStmt)
        fm_cursor_integer(fm_cursor_child(statement, 1), &value);
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if (value && i == (kind == CXCursor_ForStmt && parts->len == 4))
            reading->loop = ++reading->last_number;
        if (i == condition)
            test(reading, part, true, true);
        else
            evaluate(reading, part);
    }
    reading->loop = outer;
}

static Value evaluate_unary(Reading *reading, CXCursor expression, CXCursor inner)
{
    const char *sign = intern(fm_cursor_operator(inner));
    CXCursor operand = fm_cursor_child(inner, 0);
    if (g_str_equal(sign, "&"))
        return take_address(reading, expression, operand);
    Value value = evaluate(reading, operand);
    if (g_str_equal(sign, "++") || g_str_equal(sign, "--"))
        bind(reading, key_of(reading, operand), fresh(reading));
    return g_str_equal(sign, "*") ? value : constant(reading, expression);
}

static Value evaluate_parts(Reading *reading, CXCursor expression, CXCursor inner)
{
    enum CXCursorKind kind = clang_getCursorKind(inner);
    g_autoptr(GArray) parts = fm_cursor_children(inner);
    Value value = {0};
    bool has_length = false;
    for (guint i = 0; i < parts->len; i++) {
        CXCursor part = g_array_index(parts, CXCursor, i);
        if ((i > 0 && (kind == CXCursor_SwitchStmt || kind == CXCursor_CXXTryStmt)) ||
            kind == CXCursor_CaseStmt || kind == CXCursor_DefaultStmt)
            evaluate_apart(reading, part);
        else
            value = evaluate(reading, part);
        has_length |= value.kind == FM_PASSED_LENGTH;
    }
    if (kind == CXCursor_ReturnStmt && value.kind == FM_PASSED_VARIABLE)
        reading->returned = value;
    if (kind == CXCursor_CXXNewExpr)
        return value;
    if (kind == CXCursor_BinaryOperator && has_length)
        return (Value){FM_PASSED_LENGTH, .literal = intern(fm_cursor_literal(expression))};
    return clang_isExpression(kind) ? constant(reading, expression) : (Value){0};
}

static Value evaluate_kind(Reading *reading, CXCursor cursor)
{
    CXCursor inner = fm_cursor_unwrap(cursor);
    switch (clang_getCursorKind(inner)) {
    case CXCursor_CallExpr:
        return call(reading, inner);
    case CXCursor_VarDecl:
        return declare(reading, inner);
    case CXCursor_DeclRefExpr:
        return refer(reading, cursor);
    case CXCursor_MemberRefExpr:
        return key_of(reading, inner)
                   ? look_up(reading, inner)
                   : (evaluate(reading, fm_cursor_child(inner, 0)), fresh(reading));
    case CXCursor_UnaryOperator:
        return evaluate_unary(reading, cursor, inner);
    case CXCursor_UnaryExpr: {
        CXCursor operand = fm_cursor_unwrap(fm_cursor_child(inner, 0));
        Value size = constant(reading, cursor);
        bool is_array =
            clang_getCanonicalType(clang_getCursorType(operand)).kind == CXType_ConstantArray;
        return is_array ? (Value){FM_PASSED_LENGTH, .literal = size.literal} : size;
    }
    case CXCursor_BinaryOperator:
        return fm_uses_is_assignment(inner) ? assign(reading, inner)
                                            : evaluate_parts(reading, cursor, inner);
    case CXCursor_CompoundAssignOperator:
        return assign(reading, inner);
    case CXCursor_IfStmt:
    case CXCursor_ConditionalOperator:
        branch(reading, inner);
        return constant(reading, cursor);
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
        loop(reading, inner);
        return (Value){0};
    default:
        return evaluate_parts(reading, cursor, inner);
    }
}

static Value evaluate(Reading *reading, CXCursor cursor)
{
    if (clang_Cursor_isNull(cursor) || reading->sites->len >= MOST_SITES ||
        reading->steps++ > MOST_STEPS || reading->nesting > DEEPEST_NESTING)
        return (Value){0};
    if (fm_cursor_is_null_pointer(cursor))
        return (Value){FM_PASSED_CONSTANT, .literal = "NULL"};
    reading->nesting++;
    Value value = evaluate_kind(reading, cursor);
    reading->nesting--;
    return value;
}

typedef struct {
    FmFacts *facts;
    const FmUnit *unit;
    GPtrArray *usages;
} Unit;

static bool read_function(const FmCursorNode *node, void *data)
{
    const Unit *unit = data;
    if (!clang_isDeclaration(node->kind) || !fm_cursor_is_in_main_file(node->cursor))
        return false;
    if (!fm_cursor_is_function(node->kind) || !clang_isCursorDefinition(node->cursor))
        return fm_cursor_is_scope(node->kind);
    g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) branches = g_string_new(NULL);
    Reading reading = {unit->facts, g_ptr_array_new(), values, branches};
    evaluate(&reading, fm_cursor_child(node->cursor, -1));
    FmRawUsage usage = {unit->unit, reading.sites};
    g_ptr_array_add(unit->usages, g_memdup2(&usage, sizeof usage));
    return false;
}

void fm_callers_read(FmFacts *facts, const FmParsed *parsed, const FmUnit *unit, GPtrArray *usages)
{
    fm_cursor_walk(clang_getTranslationUnitCursor(parsed->unit), read_function,
                   &(Unit){facts, unit, usages});
}
