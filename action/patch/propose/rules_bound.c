/* Repairs of limits and allocations that are off by one, and of lengths and indexes with none. */
#include <string.h>

#include "patch/propose/capacity.h"
#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

#define OUTSIDE "a position outside its buffer"

/* Which arguments of a function are its buffers and its length, from 1; 0 for none. */
static const struct {
    const char *name;
    int written;
    int read;
    int length;
} copies[] = {
    {"memcpy", 1, 2, 3},   {"memmove", 1, 2, 3}, {"memset", 1, 0, 3}, {"strncpy", 1, 0, 3},
    {"memcmp", 0, 1, 3},   {"memcmp", 0, 2, 3},  {"memchr", 0, 1, 3}, {"read", 2, 0, 3},
    {"recv", 2, 0, 3},     {"fread", 1, 0, 3},   {"fwrite", 0, 1, 3}, {"write", 0, 2, 3},
    {"snprintf", 1, 0, 2}, {"strndup", 0, 1, 2},
};

/* How to tighten a comparison by one, where the index or length is on its left. */
static const struct {
    const char *written;
    const char *mirrored;
    const char *tighter; /* NULL to add one to the index instead */
    const char *tighter_mirrored;
} limits[] = {
    {"<=", ">=", "<", ">"},
    {">", "<", ">=", "<="},
    {"<", ">", NULL, NULL},
    {">=", "<=", NULL, NULL},
};

static bool is_just_past_the_end(const FmCrash *crash)
{
    return crash->region_size == 0 || crash->region_offset <= crash->region_size;
}

static bool reads_memory(const FmNode *node)
{
    g_autoptr(GPtrArray) subscripts = fm_node_find(node, FM_NODE_SUBSCRIPT);
    return subscripts->len > 0;
}

/* Whether one side of a comparison measures something that the faulty line uses. */
static bool measures(const FmSite *site, const FmNode *side)
{
    g_autoptr(GPtrArray) used = fm_site_find(site, FM_NODE_NAME);
    g_ptr_array_extend_and_steal(used, fm_site_find(site, FM_NODE_MEMBER));
    const FmNode *value = fm_site_value_of(site, fm_site_text(site, side), side->start);
    const FmNode *counted = value && g_str_equal(value->name, "strlen") ? value : side;
    if (side->is_constant || reads_memory(side))
        return false;
    FM_EACH(const FmNode, name, used) {
        const char *text = fm_site_text(site, name);
        bool is_pointer = name->value == FM_HOLDS_POINTER || name->value == FM_HOLDS_ARRAY;
        if ((fm_node_is_integer(name) && fm_site_mentions(site, side, text)) ||
            (is_pointer && (g_str_equal(counted->name, "strlen") || !fm_node_is_integer(side)) &&
             fm_site_mentions(site, counted, text)))
            return true;
    }
    return false;
}

/* Whether `comparison` ends a loop that runs the faulty line only in some of its rounds. */
static bool ends_branching_loop(const FmSite *site, const FmNode *comparison)
{
    const FmNode *loop = fm_site_statement_of(comparison);
    g_autoptr(GPtrArray) tests = fm_site_find(site, FM_NODE_IF);
    FM_EACH(const FmNode, test, tests) {
        if (loop && loop->kind == FM_NODE_LOOP && fm_node_contains(loop, test) &&
            fm_node_child(test, 0)->end_line < site->line)
            return true;
    }
    return false;
}

static void tighten(FmRepair *repair, const FmSite *site, const FmNode *comparison, bool mirrored)
{
    const FmNode *left = fm_node_child(comparison, 0), *right = fm_node_child(comparison, 1);
    const FmNode *index = mirrored ? right : left, *limit = mirrored ? left : right;
    const char *operator= fm_site_operator(site, comparison);
    if ((limit->is_constant && limit->number <= 1) || !measures(site, index))
        return;
    for (size_t row = 0; row < G_N_ELEMENTS(limits); row++) {
        if (!g_str_equal(operator, mirrored ? limits[row].mirrored : limits[row].written))
            continue;
        const char *tighter = mirrored ? limits[row].tighter_mirrored : limits[row].tighter;
        const char *written = strstr(site->text + left->end, operator);
        int at = written ? written - site->text : right->start;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        if (at >= right->start || (!tighter && ends_branching_loop(site, comparison)))
            return;
        if (tighter)
            fm_edit_replace(edit, at, at + (int)strlen(operator), tighter);
        else
            fm_edit_replace(edit, index->end, index->end, " + 1");
        fm_repair_offer(repair, edit, mirrored + (tighter ? 0 : 2),
                        "Tightens the limit \"%s\" in %s, which was off by one.",
                        fm_site_text(site, comparison), site->function->name);
    }
}

void fm_rule_limit(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_node_find(site->function, FM_NODE_BINARY);
    for (guint at = nodes->len; is_just_past_the_end(repair->crash) && at-- > 0;) {
        const FmNode *node = g_ptr_array_index(nodes, at);
        if (node->line > site->line || !fm_site_operator_is(site, node, "< <= > >="))
            continue;
        tighten(repair, site, node, false);
        tighten(repair, site, node, true);
    }
}

/* A spare byte would only hide a read past the end, and a fixed size calls for a bound. */
void fm_rule_allocation(FmRepair *repair, const FmSite *site)
{
    if (repair->crash->access != FM_ACCESS_WRITE || !is_just_past_the_end(repair->crash))
        return;
    g_autoptr(GPtrArray) nodes = fm_site_find(site, FM_NODE_CALL);
    g_ptr_array_extend_and_steal(nodes, fm_site_find(site, FM_NODE_NEW));
    FM_EACH(const FmNode, node, nodes) {
        const FmNode *size = fm_capacity_allocated(site, node);
        if (!size || size->is_constant)
            continue;
        const char *text = fm_site_operator_is(site, size, "+ - *") ? fm_site_text(site, size)
                                                                    : fm_site_operand(site, size);
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, size->start, size->end,
                        size->parent == node ? fm_site_printf(site, "%s + 1", text)
                                             : fm_site_printf(site, "(%s + 1)", text));
        /* A wrapper around malloc would pad every allocation of the project. */
        bool is_wrapper =
            size->home == FM_HOME_PARAMETER && fm_site_name_matches(site->function->name, "alloc");
        if (!is_wrapper)
            fm_repair_offer(repair, edit, 0, "Makes %s allocate room for one more element.",
                            site->function->name);
    }
}

/* Whether a test of a constant, earlier in the function's own block, leaves on `condition`. */
static bool is_ruled_out(const FmSite *site, const FmNode *node, const char *condition)
{
    g_autoptr(GPtrArray) comparisons = fm_node_find(site->function, FM_NODE_BINARY);
    FM_EACH(const FmNode, comparison, comparisons) {
        const FmNode *test = comparison->parent;
        while (fm_site_operator_is(site, test, "||"))
            test = test->parent;
        if (test->kind == FM_NODE_IF && test->parent->parent == site->function &&
            test->end < node->start && g_str_equal(fm_site_text(site, comparison), condition) &&
            fm_node_child(comparison, 1)->is_constant &&
            fm_node_child(test, 1)->kind == FM_NODE_RETURN)
            return true;
    }
    return false;
}

static void bound_length(FmRepair *repair, const FmSite *site, const FmNode *call,
                         const FmNode *buffer, const FmNode *length, int doubt)
{
    const char *size = fm_site_as_size(site, length);
    const char *exceeds =
        fm_capacity_is_terminated(site, call, buffer, fm_site_text(site, length)) ? ">=" : ">";
    const char *purpose =
        fm_site_printf(site, "a length that goes past the end of %s", fm_site_text(site, buffer));
    g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, buffer);
    FM_EACH(const FmCapacity, capacity, capacities) {
        const char *condition = fm_site_printf(site, "%s %s %s", size, exceeds, capacity->bytes);
        /* Written so that nothing in it can wrap around. */
        if (capacity->offset) {
            const char *short_of =
                fm_site_printf(site, "%s < %s", capacity->count, capacity->offset);
            condition = fm_site_printf(site, "%s - %s", condition, capacity->offset);
            /* An array is never shorter than a number that is added to it. */
            bool is_fixed = g_str_has_prefix(capacity->count, "sizeof(") &&
                            fm_site_name_matches(capacity->offset, "^\\d+$");
            if (!is_fixed && !is_ruled_out(site, call, short_of))
                condition = fm_site_printf(site, "%s || %s", short_of, condition);
        }
        if (!g_str_equal(size, capacity->bytes) && (!capacity->offset || buffer->element_size <= 1))
            fm_repair_offer_guard(repair, site, call, condition, doubt + capacity->doubt, purpose);
    }
}

/* A function that copies one unchecked length into an array often does so several times. */
static void bound_all_alike(FmRepair *repair, const FmSite *site, const FmNode *faulty,
                            int buffer_at, int length_at)
{
    g_autoptr(GPtrArray) calls = fm_node_find(site->function, FM_NODE_CALL);
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    const char *wanted = fm_site_text(site, fm_node_child(faulty, length_at));
    int count = 0;
    FM_EACH(const FmNode, call, calls) {
        const FmNode *buffer = fm_node_uncast(fm_node_child(call, buffer_at)),
                     *length = fm_node_child(call, length_at),
                     *statement = fm_site_statement_of(call);
        if (!g_str_equal(call->name, faulty->name) || !length || !statement ||
            buffer->value != FM_HOLDS_ARRAY || !g_str_equal(fm_site_text(site, length), wanted))
            continue;
        g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
        if (exits->len == 0)
            return;
        fm_edit_guard(
            edit, statement,
            fm_site_printf(site, "%s %s sizeof(%s)", fm_site_as_size(site, length),
                           fm_capacity_is_terminated(site, call, buffer, wanted) ? ">=" : ">",
                           fm_site_text(site, buffer)),
            exits->pdata[0]);
        count++;
    }
    if (count > 1)
        fm_repair_offer(repair, edit, -1,
                        "Makes %s refuse a length that does not fit, before each of %d copies.",
                        site->function->name, count);
}

void fm_rule_copy_length(FmRepair *repair, const FmSite *site)
{
    bool read = repair->crash->access == FM_ACCESS_READ;
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        for (size_t row = 0; row < G_N_ELEMENTS(copies); row++) {
            const FmNode *length = fm_node_child(call, copies[row].length);
            int buffer = read ? copies[row].read : copies[row].written;
            if (g_str_equal(call->name, copies[row].name) && buffer > 0 && length &&
                fm_site_is_pure(site, length))
                bound_length(repair, site, call, fm_node_uncast(fm_node_child(call, buffer)),
                             length, 0);
            if (g_str_equal(call->name, copies[row].name) && !read && buffer > 0 && length &&
                fm_site_is_pure(site, length))
                bound_all_alike(repair, site, call, buffer, copies[row].length);
        }
    }
}

/* A sum needs no parentheses beside a comparison. */
static const char *bare(const FmSite *site, const char *text)
{
    return fm_site_name_matches(text, "^\\(([\\w .+*-]|->)+\\)$")
               ? fm_site_printf(site, "%.*s", (int)strlen(text) - 2, text + 1)
               : text;
}

static void offer_bound(FmRepair *repair, const FmSite *site, const FmNode *access,
                        const char *position, const char *end, int doubt)
{
    position = bare(site, position);
    end = bare(site, end);
    fm_repair_offer_test(repair, site, access, fm_site_printf(site, "%s >= %s", position, end),
                         fm_site_printf(site, "%s < %s", position, end), doubt, OUTSIDE);
}

/* For `stack[--top]` and `text[length - 1]`, which land before the buffer once that is zero. */
void fm_rule_step_back(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) accesses = fm_site_find(site, FM_NODE_SUBSCRIPT);
    FM_EACH(const FmNode, access, accesses) {
        const FmNode *index = fm_node_child(access, 1), *count = fm_node_child(index, 0);
        const FmNode *step = fm_node_child(index, 1);
        if (repair->crash->region_offset >= 0 || !count || !fm_site_is_pure(site, count))
            continue;
        if (step ? !fm_site_operator_is(site, index, "-") || !step->is_constant || step->number != 1
                 : !fm_site_operator_is(site, index, "--") || count->start == index->start)
            continue;
        const char *text = fm_site_operand(site, count);
        const char *empty = count->value == FM_HOLDS_SIGNED ? "<=" : "==";
        fm_repair_offer_test(repair, site, access, fm_site_printf(site, "%s %s 0", text, empty),
                             fm_site_printf(site, "%s > 0", text), 0, OUTSIDE);
    }
}

/* Splits an index such as `at + 2` into the text of `at` and the number. */
static const char *split_index(const FmSite *site, const FmNode *index, gint64 *ahead)
{
    bool is_sum = fm_site_operator_is(site, index, "+") && index->kind == FM_NODE_BINARY &&
                  fm_node_child(index, 1)->is_constant;
    *ahead = is_sum ? fm_node_child(index, 1)->number : index->is_constant ? index->number : 0;
    return index->is_constant ? "" : fm_site_text(site, is_sum ? fm_node_child(index, 0) : index);
}

/* Whether its statement always reads further too, as `s[at + 1] + s[at + 2]` does. */
static bool is_outreached(const FmSite *site, const FmNode *access, const GPtrArray *accesses)
{
    const FmNode *statement = fm_site_statement_of(access);
    if (!statement || fm_site_name_matches(fm_site_text(site, statement), "&&|\\|\\||[?{;]"))
        return false;
    gint64 ahead, other_ahead;
    const char *from = split_index(site, fm_node_child(access, 1), &ahead);
    FM_EACH(const FmNode, other, accesses) {
        if (other->children->len == 2 && fm_site_statement_of(other) == statement &&
            g_str_equal(fm_site_text(site, fm_node_child(other, 0)),
                        fm_site_text(site, fm_node_child(access, 0))) &&
            g_str_equal(split_index(site, fm_node_child(other, 1), &other_ahead), from) &&
            other_ahead > ahead)
            return true;
    }
    return false;
}

/* 0 where the sanitizer saw the kind of access that `access` makes, and 3 otherwise. */
static int doubt_of_access(const FmRepair *repair, const FmSite *site, const FmNode *access)
{
    while (access->parent->kind == FM_NODE_MEMBER)
        access = access->parent;
    bool writes = fm_site_operator_is(site, access->parent, "=") &&
                  fm_node_child(access->parent, 0) == access;
    return repair->crash->access == (writes ? FM_ACCESS_READ : FM_ACCESS_WRITE) ? 3 : 0;
}

void fm_rule_index(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) accesses = fm_site_find(site, FM_NODE_SUBSCRIPT);
    FM_EACH(const FmNode, access, accesses) {
        const FmNode *buffer = fm_node_child(access, 0), *index = fm_node_child(access, 1);
        if (!index || (index->is_constant && buffer->value == FM_HOLDS_ARRAY) ||
            is_outreached(site, access, accesses))
            continue;
        const char *step = "";
        if (fm_site_operator_is(site, index, "++ --")) {
            bool before = fm_node_child(index, 0)->start > index->start;
            step = !before ? "" : fm_site_operator_is(site, index, "++") ? " + 1" : " - 1";
            index = fm_node_child(index, 0);
        }
        if (!fm_site_is_pure(site, index))
            continue;
        if (!*step && fm_capacity_is_terminated(site, access, buffer, fm_site_text(site, index)))
            step = " + 1";
        const char *position = fm_site_printf(site, "%s%s", fm_site_as_size(site, index), step);
        g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, buffer);
        FM_EACH(const FmCapacity, capacity, capacities) {
            const char *sum = !capacity->offset ? position
                              : index->is_constant && index->number == 0
                                  ? capacity->offset
                                  : fm_site_printf(site, "%s + %s", capacity->offset, position);
            if (!g_str_equal(sum, capacity->count))
                offer_bound(repair, site, access, sum, capacity->count,
                            capacity->doubt + doubt_of_access(repair, site, access));
        }
    }
}

/* For a cursor such as `reader->next`: the members named like an end that the file uses. */
static void offer_member_ends(FmRepair *repair, const FmSite *site, const FmNode *access,
                              const FmNode *cursor, int doubt)
{
    const char *text = fm_site_text(site, cursor);
    int object = (int)(strlen(text) - strlen(cursor->name));
    g_autoptr(GRegex) regex = g_regex_new("(?:->|\\.)(?:\\w+_)?(?:end|limit)(?:_\\w+)?\\b",
                                          G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) seen = fm_strings_new();
    for (g_regex_match(regex, site->text, 0, &match); object > 0 && g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 0);
        const char *end =
            fm_site_printf(site, "%.*s%s", object, text, found + strspn(found, "->."));
        if (fm_strings_add_once(seen, end))
            offer_bound(repair, site, access, text, end, doubt + (int)seen->len - 1);
    }
}

void fm_rule_cursor(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) variables = fm_node_find(site->function, FM_NODE_PARAMETER);
    g_ptr_array_extend_and_steal(variables, fm_node_find(site->function, FM_NODE_VARIABLE));
    g_autoptr(GPtrArray) accesses = fm_site_find(site, FM_NODE_UNARY);
    FM_EACH(const FmNode, access, accesses) {
        if (!fm_site_operator_is(site, access, "*"))
            continue;
        const FmNode *cursor = fm_node_child(access, 0);
        int doubt = doubt_of_access(repair, site, access);
        if (fm_site_operator_is(site, cursor, "++"))
            cursor = fm_node_child(cursor, 0);
        FM_EACH(const FmNode, end, variables) {
            if (end->value == FM_HOLDS_POINTER && end->line < access->line &&
                fm_site_name_matches(end->name, "end|limit") && fm_site_is_pure(site, cursor))
                offer_bound(repair, site, access, fm_site_text(site, cursor), end->name, doubt);
        }
        if (cursor->kind == FM_NODE_MEMBER && fm_site_is_pure(site, cursor))
            offer_member_ends(repair, site, access, cursor, doubt);
        const char *spare = repair->crash->access == FM_ACCESS_WRITE ? " + 1" : "";
        g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, cursor);
        FM_EACH(const FmCapacity, capacity, capacities) {
            if (!capacity->offset)
                continue;
            offer_bound(repair, site, access, capacity->offset, capacity->count,
                        doubt + capacity->doubt + 1);
            offer_bound(repair, site, access, fm_site_printf(site, "%s%s", capacity->offset, spare),
                        capacity->count, doubt + capacity->doubt + 2);
        }
    }
}
