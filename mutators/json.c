/* Changes JSON a value or a member at a time, so that most results still parse. */
#include <ctype.h>

#include "mutators/kinds.h"

#define NODE_LIMIT 256
#define DEPTH_LIMIT 64

typedef struct {
    size_t member; /* where its key starts, or else the value */
    FmSpan value;
    bool nested;
} Node;

typedef struct {
    Node nodes[NODE_LIMIT];
    size_t count;
    size_t seen;
} Tree;

static const char *const values[] = {
    "null",
    "true",
    "false",
    "0",
    "-0",
    "1",
    "-1",
    "0.5",
    "1e2",
    "-1.5E-3",
    "1e308",
    "1e999",
    "5e-324",
    "2147483647",
    "-2147483649",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
    "0.00000000000000000000000000000000000001",
    "\"\"",
    "\"a\"",
    "\"0\"",
    "[]",
    "{}",
    "[[]]",
    "[0,\"a\",null]",
    "{\"\":0}",
    "{\"a\":1,\"a\":2}",
    "{\"b\":[],\"A\":{}}",
};

static const char *const string_parts[] = {
    "\\\"",
    "\\\\",
    "\\/",
    "\\b",
    "\\f",
    "\\n",
    "\\r",
    "\\t",
    "\\u0000",
    "\\u001f",
    "\\u00e9",
    "\\u20AC",
    "\\uffff",
    "\\ud83d\\ude00",
    "\\udbff\\udfff",
    "\\ud800",
    "\\udc00",
    "\\ud800\\u0041",
    "\\ud800\\n",
    "\xc3\xa9",
    "\xe2\x82\xac",
    "\xf0\x9f\x98\x80",
    "/",
    "~0",
};

static bool is_separator(uint8_t byte)
{
    return byte <= ' ' || byte == ',' || byte == ':';
}

static bool is_opening(uint8_t byte)
{
    return byte == '{' || byte == '[';
}

static bool is_closing(uint8_t byte)
{
    return byte == '}' || byte == ']';
}

static size_t scalar_end(const FmMutant *mutant, size_t at)
{
    const uint8_t *data = mutant->data;
    if (data[at++] == '"') {
        while (at < mutant->size && data[at] != '"')
            at += data[at] == '\\' ? 2 : 1;
        return fm_least(at + 1, mutant->size);
    }
    while (at < mutant->size && !is_separator(data[at]) && !is_opening(data[at]) &&
           !is_closing(data[at]))
        at++;
    return at;
}

static size_t past_blanks(const FmMutant *mutant, size_t at)
{
    while (at < mutant->size && isspace(mutant->data[at]))
        at++;
    return at;
}

/* Keeps an even sample of the nodes of an input that has too many. */
static void keep(FmMutant *mutant, Tree *tree, Node node)
{
    size_t place = tree->seen++ < NODE_LIMIT ? tree->count++ : fm_mutant_below(mutant, tree->seen);
    if (place < NODE_LIMIT)
        tree->nodes[place] = node;
}

static void scan(FmMutant *mutant, Tree *tree)
{
    Node open[DEPTH_LIMIT];
    size_t depth = 0;
    size_t key = SIZE_MAX;
    tree->count = tree->seen = 0;
    for (size_t at = 0; at < mutant->size && depth < DEPTH_LIMIT;) {
        uint8_t byte = mutant->data[at];
        Node node = {fm_least(key, at), {at, at + 1}, depth > 0};
        if (is_opening(byte)) {
            open[depth++] = node;
        } else if (is_closing(byte) && depth > 0) {
            open[--depth].value.end = at + 1;
            keep(mutant, tree, open[depth]);
        } else if (!is_separator(byte)) {
            node.value.end = scalar_end(mutant, at);
            if (fm_mutant_has(mutant, past_blanks(mutant, node.value.end), ":")) {
                key = at;
                at = node.value.end;
                continue;
            }
            keep(mutant, tree, node);
        }
        key = is_separator(byte) ? key : SIZE_MAX;
        at = node.value.end;
    }
}

static bool duplicate(FmMutant *mutant, Node node)
{
    FmSpan with_comma = {node.member, node.value.end + 1};
    if (!node.nested || fm_span_size(with_comma) > mutant->limit - mutant->size)
        return false;
    return fm_mutant_put(mutant, fm_span_at(node.member), ",") &&
           fm_mutant_copy(mutant, (FmSpan){node.member + 1, with_comma.end},
                          fm_span_at(node.member));
}

static bool remove_member(FmMutant *mutant, Node node)
{
    FmSpan span = {node.member, past_blanks(mutant, node.value.end)};
    if (fm_mutant_has(mutant, span.end, ",")) {
        span.end++;
    } else {
        while (span.start > 0 && is_separator(mutant->data[span.start - 1]))
            span.start--;
    }
    return node.nested && fm_mutant_resize(mutant, span, 0);
}

/* The inside of the node's key or value, where that is a string. */
static bool find_string(FmMutant *mutant, Node node, FmSpan *inside)
{
    size_t start = fm_mutant_one_in(mutant, 2) ? node.member : node.value.start;
    size_t end = scalar_end(mutant, start);
    *inside = (FmSpan){start + 1, end - 1};
    return mutant->data[start] == '"' && end > start + 1;
}

static bool change_string(FmMutant *mutant, Node node)
{
    FmSpan inside;
    if (!find_string(mutant, node, &inside))
        return fm_mutant_wrap(mutant, node.value, "[\"\\u0041\",", "]");
    if (fm_mutant_one_in(mutant, 2))
        return fm_mutant_replace(mutant, inside, fm_mutant_token(mutant));
    size_t at = fm_mutant_one_in(mutant, 2) ? inside.start : inside.end;
    return fm_mutant_put(mutant, fm_span_at(at), FM_PICK(mutant, string_parts));
}

bool fm_mutate_json(FmMutant *mutant)
{
    Tree tree;
    scan(mutant, &tree);
    if (tree.count == 0)
        return fm_mutant_put(mutant, fm_span_at(mutant->size), FM_PICK(mutant, values));
    Node node = tree.nodes[fm_mutant_below(mutant, tree.count)];
    switch (fm_mutant_below(mutant, 12)) {
    case 0:
        return fm_mutant_copy(mutant, tree.nodes[fm_mutant_below(mutant, tree.count)].value,
                              node.value);
    case 1:
        return duplicate(mutant, node);
    case 2:
        return remove_member(mutant, node);
    case 3:
        return fm_mutant_wrap(mutant, node.value, "[", fm_mutant_one_in(mutant, 2) ? "]" : ",1]");
    case 4:
        return fm_mutant_wrap(mutant, node.value,
                              "{\"a\":", fm_mutant_one_in(mutant, 2) ? "}" : ",\"b\":0}");
    case 5: /* A parser looks past the end where the text stops between two tokens. */
        mutant->size = fm_mutant_one_in(mutant, 2) ? node.member : node.value.end;
        return mutant->size > 0;
    case 6:
    case 7:
    case 8:
        return change_string(mutant, node);
    default:
        return fm_mutant_put(mutant, node.value, FM_PICK(mutant, values));
    }
}
