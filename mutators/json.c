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

static size_t scalar_end(const FmEdit *edit, size_t at)
{
    const uint8_t *data = edit->data;
    if (data[at++] == '"') {
        while (at < edit->size && data[at] != '"')
            at += data[at] == '\\' ? 2 : 1;
        return fm_least(at + 1, edit->size);
    }
    while (at < edit->size && !is_separator(data[at]) && !is_opening(data[at]) &&
           !is_closing(data[at]))
        at++;
    return at;
}

static size_t past_blanks(const FmEdit *edit, size_t at)
{
    while (at < edit->size && isspace(edit->data[at]))
        at++;
    return at;
}

/* Keeps an even sample of the nodes of an input that has too many. */
static void keep(FmEdit *edit, Tree *tree, Node node)
{
    size_t place = tree->seen++ < NODE_LIMIT ? tree->count++ : fm_edit_below(edit, tree->seen);
    if (place < NODE_LIMIT)
        tree->nodes[place] = node;
}

static void scan(FmEdit *edit, Tree *tree)
{
    Node open[DEPTH_LIMIT];
    size_t depth = 0;
    size_t key = SIZE_MAX;
    tree->count = tree->seen = 0;
    for (size_t at = 0; at < edit->size && depth < DEPTH_LIMIT;) {
        uint8_t byte = edit->data[at];
        Node node = {fm_least(key, at), {at, at + 1}, depth > 0};
        if (is_opening(byte)) {
            open[depth++] = node;
        } else if (is_closing(byte) && depth > 0) {
            open[--depth].value.end = at + 1;
            keep(edit, tree, open[depth]);
        } else if (!is_separator(byte)) {
            node.value.end = scalar_end(edit, at);
            if (fm_edit_has(edit, past_blanks(edit, node.value.end), ":")) {
                key = at;
                at = node.value.end;
                continue;
            }
            keep(edit, tree, node);
        }
        key = is_separator(byte) ? key : SIZE_MAX;
        at = node.value.end;
    }
}

static bool duplicate(FmEdit *edit, Node node)
{
    FmSpan with_comma = {node.member, node.value.end + 1};
    if (!node.nested || fm_span_size(with_comma) > edit->limit - edit->size)
        return false;
    return fm_edit_put(edit, fm_span_at(node.member), ",") &&
           fm_edit_copy(edit, (FmSpan){node.member + 1, with_comma.end}, fm_span_at(node.member));
}

static bool remove_member(FmEdit *edit, Node node)
{
    FmSpan span = {node.member, past_blanks(edit, node.value.end)};
    if (fm_edit_has(edit, span.end, ",")) {
        span.end++;
    } else {
        while (span.start > 0 && is_separator(edit->data[span.start - 1]))
            span.start--;
    }
    return node.nested && fm_edit_resize(edit, span, 0);
}

/* The inside of the node's key or value, where that is a string. */
static bool find_string(FmEdit *edit, Node node, FmSpan *inside)
{
    size_t start = fm_edit_one_in(edit, 2) ? node.member : node.value.start;
    size_t end = scalar_end(edit, start);
    *inside = (FmSpan){start + 1, end - 1};
    return edit->data[start] == '"' && end > start + 1;
}

static bool change_string(FmEdit *edit, Node node)
{
    FmSpan inside;
    if (!find_string(edit, node, &inside))
        return fm_edit_wrap(edit, node.value, "[\"\\u0041\",", "]");
    if (fm_edit_one_in(edit, 2))
        return fm_edit_replace(edit, inside, fm_edit_token(edit));
    size_t at = fm_edit_one_in(edit, 2) ? inside.start : inside.end;
    return fm_edit_put(edit, fm_span_at(at), FM_PICK(edit, string_parts));
}

bool fm_mutate_json(FmEdit *edit)
{
    Tree tree;
    scan(edit, &tree);
    if (tree.count == 0)
        return fm_edit_put(edit, fm_span_at(edit->size), FM_PICK(edit, values));
    Node node = tree.nodes[fm_edit_below(edit, tree.count)];
    switch (fm_edit_below(edit, 12)) {
    case 0:
        return fm_edit_copy(edit, tree.nodes[fm_edit_below(edit, tree.count)].value, node.value);
    case 1:
        return duplicate(edit, node);
    case 2:
        return remove_member(edit, node);
    case 3:
        return fm_edit_wrap(edit, node.value, "[", fm_edit_one_in(edit, 2) ? "]" : ",1]");
    case 4:
        return fm_edit_wrap(edit, node.value,
                            "{\"a\":", fm_edit_one_in(edit, 2) ? "}" : ",\"b\":0}");
    case 5: /* A parser looks past the end where the text stops between two tokens. */
        edit->size = fm_edit_one_in(edit, 2) ? node.member : node.value.end;
        return edit->size > 0;
    case 6:
    case 7:
    case 8:
        return change_string(edit, node);
    default:
        return fm_edit_put(edit, node.value, FM_PICK(edit, values));
    }
}
