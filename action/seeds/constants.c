#include "seeds/constants.h"

#include <string.h>

#include "base/limits.h"

#define NAME_LIMIT 128
#define DEPTH_LIMIT 32
#define LITERAL_LIMIT (64 * FM_KIB)
/* Macros that double one another would otherwise fill the memory. */
#define STORED_LIMIT (8 * FM_MIB)

typedef struct {
    GBytes *bytes; /* NULL for a number */
    guint64 number;
} Constant;

struct FmConstants {
    GHashTable *by_name;
    GArray *numbers;
    gsize stored;
};

static void constant_free(void *data)
{
    Constant *constant = data;
    g_clear_pointer(&constant->bytes, g_bytes_unref);
    g_free(constant);
}

FmConstants *fm_constants_new(void)
{
    FmConstants *constants = g_new0(FmConstants, 1);
    constants->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, constant_free);
    constants->numbers = g_array_new(FALSE, FALSE, sizeof(guint64));
    return constants;
}

void fm_constants_free(FmConstants *constants)
{
    g_hash_table_unref(constants->by_name);
    g_array_unref(constants->numbers);
    g_free(constants);
}

const GArray *fm_constants_numbers(const FmConstants *constants)
{
    return constants->numbers;
}

static const Constant *look_up(const FmConstants *constants, const FmLexeme *lexeme)
{
    if (lexeme->kind != FM_LEXEME_NAME || lexeme->length >= NAME_LIMIT)
        return NULL;
    char name[NAME_LIMIT];
    memcpy(name, lexeme->text, lexeme->length);
    name[lexeme->length] = '\0';
    return g_hash_table_lookup(constants->by_name, name);
}

static int precedence(const FmLexeme *lexeme)
{
    static const struct {
        const char *text;
        int precedence;
    } operators[] = {{"|", 1},  {"^", 2}, {"&", 3}, {"<<", 4},
                     {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}};
    for (gsize i = 0; i < G_N_ELEMENTS(operators); i++)
        if (fm_lexeme_is(lexeme, operators[i].text))
            return operators[i].precedence;
    return 0;
}

static guint64 apply(char operation, guint64 left, guint64 right)
{
    switch (operation) {
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case '<':
        return left << (right & 63);
    case '>':
        return left >> (right & 63);
    case '+':
        return left + right;
    case '-':
        return left - right;
    default:
        return left * right;
    }
}

/* The lexeme after a cast such as "(unsigned char)", or NULL. */
static const FmLexeme *past_cast(const FmConstants *constants, const FmLexeme *opening)
{
    const FmLexeme *at = opening + 1;
    while (at->kind == FM_LEXEME_NAME && !look_up(constants, at))
        at++;
    if (at == opening + 1 || !fm_lexeme_is(at, ")"))
        return NULL;
    bool is_difference = fm_lexeme_is(at + 1, "-") && g_ascii_isupper(at[-1].text[0]);
    return is_difference ? NULL : at + 1;
}

/* These two return the lexeme after what they read, or NULL. */
static const FmLexeme *read_expression(const FmConstants *constants, const FmLexeme *at, int least,
                                       int depth, guint64 *value);

static const FmLexeme *read_operand(const FmConstants *constants, const FmLexeme *at, int depth,
                                    guint64 *value)
{
    if (depth > DEPTH_LIMIT)
        return NULL;
    if (fm_lexeme_is(at, "-") || fm_lexeme_is(at, "~")) {
        const FmLexeme *next = read_operand(constants, at + 1, depth + 1, value);
        if (next)
            *value = ~*value + (at->text[0] == '-');
        return next;
    }
    if (fm_lexeme_is(at, "(")) {
        const FmLexeme *next = past_cast(constants, at);
        if (next)
            return read_operand(constants, next, depth + 1, value);
        next = read_expression(constants, at + 1, 1, depth + 1, value);
        return next && fm_lexeme_is(next, ")") ? next + 1 : NULL;
    }
    const Constant *constant = look_up(constants, at);
    if (constant && !constant->bytes) {
        *value = constant->number;
        return at + 1;
    }
    return fm_lexeme_value(at, value) ? at + 1 : NULL;
}

static const FmLexeme *read_expression(const FmConstants *constants, const FmLexeme *at, int least,
                                       int depth, guint64 *value)
{
    at = read_operand(constants, at, depth, value);
    while (at && precedence(at) >= least) {
        guint64 right = 0;
        char operation = at->text[0];
        at = read_expression(constants, at + 1, precedence(at) + 1, depth + 1, &right);
        *value = apply(operation, *value, right);
    }
    return at;
}

bool fm_constants_number(const FmConstants *constants, const FmLexeme **at, guint64 *value)
{
    const FmLexeme *next = read_expression(constants, *at, 1, 0, value);
    if (next)
        *at = next;
    return next != NULL;
}

/* The "," or "}" that ends an element of a flat list, or NULL where this is no such list. */
static const FmLexeme *element_end(const FmLexeme *at)
{
    for (int depth = 0; at->kind != FM_LEXEME_END && at->kind != FM_LEXEME_STRING; at++) {
        if (fm_lexeme_is(at, "{") || fm_lexeme_is(at, ";"))
            break;
        if (fm_lexeme_is(at, "}") || (depth == 0 && fm_lexeme_is(at, ",")))
            return at;
        depth += fm_lexeme_is(at, "(") - fm_lexeme_is(at, ")");
    }
    return NULL;
}

/* A few elements may be variables, as in a packet with an address in it. They count as 1. */
static const FmLexeme *read_byte_list(const FmConstants *constants, const FmLexeme *at,
                                      GString *bytes)
{
    gsize unknown = 0;
    while (!fm_lexeme_is(at, "}") && !fm_lexeme_is(at + 1, "}")) {
        const FmLexeme *element = at + 1;
        at = element_end(element);
        if (!at)
            return NULL;
        guint64 value = 0;
        if (!fm_constants_number(constants, &element, &value) || element != at) {
            value = 1;
            unknown++;
        }
        if ((gint64)value > G_MAXUINT8 || (gint64)value < G_MININT8)
            return NULL;
        g_string_append_c(bytes, (char)value);
    }
    return bytes->len >= 2 && unknown * 2 < bytes->len ? at + 1 : NULL;
}

static const FmLexeme *read_strings(const FmConstants *constants, const FmLexeme *at,
                                    GString *bytes)
{
    const FmLexeme *first = at;
    for (; bytes->len <= LITERAL_LIMIT; at++) {
        const Constant *constant = look_up(constants, at);
        if (at->kind == FM_LEXEME_STRING) {
            fm_lexeme_decode(at, bytes);
        } else if (constant && constant->bytes) {
            g_string_append_len(bytes, g_bytes_get_data(constant->bytes, NULL),
                                g_bytes_get_size(constant->bytes));
        } else if (at == first || at->kind != FM_LEXEME_NAME || at[1].kind != FM_LEXEME_STRING) {
            break; /* but an unknown macro between two strings is only left out */
        }
    }
    return at > first ? at : NULL;
}

GBytes *fm_constants_bytes(const FmConstants *constants, const FmLexeme **at)
{
    bool list = fm_lexeme_is(*at, "{");
    if (!list && (*at)->kind != FM_LEXEME_STRING && !look_up(constants, *at))
        return NULL;
    g_autoptr(GString) bytes = g_string_new(NULL);
    const FmLexeme *next =
        list ? read_byte_list(constants, *at, bytes) : read_strings(constants, *at, bytes);
    if (!next)
        return NULL;
    *at = next;
    return g_bytes_new(bytes->str, MIN(bytes->len, LITERAL_LIMIT));
}

/* Takes over `constant.bytes`. */
static void remember(FmConstants *constants, const FmLexeme *name, Constant constant)
{
    if (constant.bytes)
        constants->stored += g_bytes_get_size(constant.bytes);
    else
        g_array_append_val(constants->numbers, constant.number);
    g_hash_table_insert(constants->by_name, g_strndup(name->text, name->length),
                        g_memdup2(&constant, sizeof constant));
}

static void learn_value(FmConstants *constants, const FmLexeme *name, const FmLexeme *at)
{
    Constant constant = {0};
    if (!fm_constants_number(constants, &at, &constant.number)) {
        at += fm_lexeme_is(at, "(");
        constant.bytes = fm_constants_bytes(constants, &at);
        if (!constant.bytes)
            return;
    }
    remember(constants, name, constant);
}

static void learn_define(FmConstants *constants, const FmLexeme *name)
{
    if (name->kind != FM_LEXEME_NAME)
        return;
    bool has_parameters = fm_lexeme_is(name + 1, "(") && name[1].text == name->text + name->length;
    if (!has_parameters)
        learn_value(constants, name, name + 1);
}

/* Each of these two starts after its keyword, and returns how far it read. */
static const FmLexeme *learn_enum(FmConstants *constants, const FmLexeme *at)
{
    while (at->kind == FM_LEXEME_NAME || fm_lexeme_is(at, ":"))
        at++;
    if (!fm_lexeme_is(at, "{"))
        return at;
    for (guint64 value = 0; at[1].kind == FM_LEXEME_NAME; value++) {
        const FmLexeme *name = at + 1;
        at = name + 1;
        if (fm_lexeme_is(at, "=")) {
            at++;
            if (!fm_constants_number(constants, &at, &value))
                break;
        }
        remember(constants, name, (Constant){.number = value});
        if (!fm_lexeme_is(at, ","))
            break;
    }
    return at;
}

static const FmLexeme *learn_declaration(FmConstants *constants, const FmLexeme *at)
{
    const FmLexeme *name = NULL;
    for (; at->kind == FM_LEXEME_NAME || fm_lexeme_is(at, "*") || fm_lexeme_is(at, ":"); at++)
        name = at;
    if (fm_lexeme_is(at, "[")) {
        at++;
        at += at->kind == FM_LEXEME_NAME || at->kind == FM_LEXEME_NUMBER;
        at += fm_lexeme_is(at, "]");
    }
    if (name && name->kind == FM_LEXEME_NAME && fm_lexeme_is(at, "="))
        learn_value(constants, name, at + 1);
    return at;
}

void fm_constants_learn(FmConstants *constants, const FmLexeme *lexemes)
{
    const FmLexeme *at = lexemes;
    while (at->kind != FM_LEXEME_END && constants->stored < STORED_LIMIT) {
        const FmLexeme *first = at++;
        if (first->kind == FM_LEXEME_DEFINE)
            learn_define(constants, at);
        else if (fm_lexeme_is(first, "enum"))
            at = learn_enum(constants, at);
        else if (fm_lexeme_is(first, "const") || fm_lexeme_is(first, "constexpr"))
            at = learn_declaration(constants, at);
    }
}
