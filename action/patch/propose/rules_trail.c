/* Repairs that refuse a bad index or length where it is read or passed on, before it is used. */
#include <string.h>

#include "cause/trail.h"
#include "patch/propose/capacity.h"
#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

enum {
    DOUBT_BESIDE_OWN_EXIT = 3
};

/* What the value must not be: `exceeds` `count`, in the words of the crash's function. */
typedef struct {
    const char *exceeds;
    const char *count;
} Limit;

static bool is_written_as(const FmSite *site, const FmNode *node, const char *text)
{
    return node && g_str_equal(fm_site_text(site, fm_node_uncast(node)), text);
}

/* Whether a loop around `index` counts it up to just below `value`. */
static bool counts_up_to(const FmSite *site, const FmNode *index, const char *value)
{
    for (const FmNode *loop = index; (loop = fm_node_above(loop, FM_NODE_LOOP));)
        FM_EACH(const FmNode, part, loop->children)
            if (part->kind == FM_NODE_BINARY && fm_site_operator_is(site, part, "<") &&
                is_written_as(site, fm_node_child(part, 0), fm_site_text(site, index)) &&
                is_written_as(site, fm_node_child(part, 1), value))
                return true;
    return false;
}

static const char *count_of(FmRepair *repair, const FmSite *site, const FmNode *buffer)
{
    if (buffer->value == FM_HOLDS_ARRAY && buffer->bound && *buffer->bound)
        return fm_site_name_matches(buffer->bound, "^\\w+$")
                   ? buffer->bound
                   : fm_site_printf(site, "(%s)", buffer->bound);

    g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, buffer);
    const FmCapacity *best = capacities->len ? capacities->pdata[0] : NULL;
    return best && !best->offset ? best->count : NULL;
}

static Limit find_limit(FmRepair *repair, const FmSite *site, const char *value)
{
    g_autoptr(GPtrArray) accesses = fm_site_find(site, FM_NODE_SUBSCRIPT);
    FM_EACH(const FmNode, access, accesses) {
        const FmNode *index = fm_node_uncast(fm_node_child(access, 1));
        bool is_index = is_written_as(site, index, value);
        const char *count = is_index || (index && counts_up_to(site, index, value))
                                ? count_of(repair, site, fm_node_child(access, 0))
                                : NULL;
        if (count)
            return (Limit){is_index ? ">=" : ">", count};
    }
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        const FmNode *buffer = fm_node_uncast(fm_node_child(call, 1));
        if (repair->crash->access == FM_ACCESS_WRITE &&
            fm_site_name_matches(call->name, "^mem(cpy|move|set)$") &&
            is_written_as(site, fm_node_child(call, 3), value) && buffer->element_size == 1)
            return (Limit){fm_capacity_is_terminated(site, call, buffer, value) ? ">=" : ">",
                           count_of(repair, site, buffer)};
    }
    return (Limit){0};
}

static int holder_length(const char *name)
{
    int length = (int)strlen(name);
    while (length > 0 && !strchr(".>", name[length - 1]))
        length--;
    return length;
}

/* The count in the words of another function: a constant, a table's length, or a member of the
 * value's own struct. */
static const char *translate(const FmSite *to, const char *count, const char *value,
                             const char *name)
{
    int old = holder_length(value), new = holder_length(name);
    if (g_regex_match_simple(
            "\\A([A-Z0-9_x() *+<-]+|sizeof\\((\\w+)\\) / sizeof\\(\\2\\[0\\]\\))\\z", count, 0, 0))
        return count;
    return old > 0 && new > 0 && strncmp(count, value, old) == 0 &&
                   fm_site_name_matches(count + old, "^\\w+$")
               ? fm_site_printf(to, "%.*s%s", new, name, count + old)
               : NULL;
}

static const FmNode *find_value(const FmSite *site, const char *name)
{
    g_autoptr(GPtrArray) nodes = fm_site_find(site, FM_NODE_VARIABLE);
    g_ptr_array_extend_and_steal(nodes, fm_site_find(site, FM_NODE_NAME));
    g_ptr_array_extend_and_steal(nodes, fm_site_find(site, FM_NODE_MEMBER));
    FM_EACH(const FmNode, node, nodes)
        if (fm_node_is_integer(node) &&
            g_str_equal(node->kind == FM_NODE_VARIABLE ? node->name : fm_site_text(site, node),
                        name))
            return node;
    return NULL;
}

/* An argument is tested before its call, and a value that is set before the next statement. */
static const FmNode *place_for(const FmSite *site, const FmNode *value)
{
    const FmNode *statement = fm_site_statement_of(value);
    if (!statement || (value->kind != FM_NODE_VARIABLE &&
                       !fm_site_operator_is(site, value->parent, "= += *= |= &")))
        return statement;
    FM_EACH(const FmNode, next, statement->parent->children)
        if (statement->parent->kind == FM_NODE_BLOCK && next->start >= statement->end &&
            next->kind != FM_NODE_DECLARATION)
            return next;
    return NULL;
}

/* Where nothing on the way can report a failure, the index of a table is kept inside it. */
static void offer_clamp(FmRepair *repair, const FmSite *site, const FmNode *place,
                        const char *is_bad, const char *name, const char *count)
{
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    fm_edit_guard(edit, place, is_bad, fm_site_printf(site, "%s = %s - 1;", name, count));
    fm_repair_offer(repair, edit, 0, "Makes %s keep %s inside the table that it indexes.",
                    site->function->name, name);
}

void fm_rule_trail(FmRepair *repair, const FmSite *site)
{
    const FmCrash *crash = repair->crash;
    const char *value = crash->bounds->len ? crash->bounds->pdata[0] : NULL;
    Limit limit = value ? find_limit(repair, site, value) : (Limit){0};
    if (!limit.count)
        return;
    g_autoptr(FmCode) code = fm_code_new(fm_build_project(repair->build)->root);
    g_autoptr(GPtrArray) names = fm_strings_new();
    bool is_compared;
    g_autoptr(GPtrArray) trail = fm_trail_follow(crash, code, names, &is_compared);
    /* Where the crash's own function can say that it failed, that is the plainest place. */
    int doubt = fm_exits_can_fail(site) ? DOUBT_BESIDE_OWN_EXIT : 0;
    for (guint i = names->len; i-- > 0;) {
        g_autoptr(FmSite) step =
            fm_site_read(repair->build, trail->pdata[i], crash->stack, repair->deadline);
        const char *name = names->pdata[i];
        const FmNode *node = step ? find_value(step, name) : NULL,
                     *place = node ? place_for(step, node) : NULL;
        const char *count = place ? translate(step, limit.count, value, name) : NULL;
        if (!count)
            continue;
        const char *is_bad =
            fm_site_printf(step, "%s%s %s %s", node->value == FM_HOLDS_SIGNED ? "(size_t)" : "",
                           name, limit.exceeds, count);
        if (fm_exits_can_fail(step))
            fm_repair_offer_guard(repair, step, place, is_bad, doubt,
                                  fm_site_printf(step, "a value of %s that %s has no room for",
                                                 name, site->function->name));
        else if (doubt == 0 && i + 1 == trail->len && crash->access == FM_ACCESS_READ &&
                 g_str_equal(limit.exceeds, ">="))
            offer_clamp(repair, step, place, is_bad, name, count);
    }
}

static bool is_on_stack(const FmCrash *crash, const char *function)
{
    FM_EACH(const FmFrame, frame, crash->stack) {
        const char *scope = frame->function ? strrchr(frame->function, ':') : NULL;
        if (g_strcmp0(scope ? scope + 1 : frame->function, function) == 0)
            return true;
    }
    return false;
}

/* For `convert(entry->name, entry->name_size)`: only the caller knows how long its array is. */
void fm_rule_passed_length(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        for (int at = 1; at + 1 < (int)call->children->len; at++) {
            const FmNode *buffer = fm_node_uncast(fm_node_child(call, at)),
                         *length = fm_node_uncast(fm_node_child(call, at + 1));
            if (buffer->value != FM_HOLDS_ARRAY || buffer->kind == FM_NODE_STRING ||
                buffer->element_size != 1 || !fm_node_is_integer(length) || length->is_constant ||
                !fm_site_is_pure(site, length) || !is_on_stack(repair->crash, call->name))
                continue;
            const char *name = fm_site_text(site, buffer);
            fm_repair_offer_guard(
                repair, site, call,
                fm_site_printf(site, "%s > sizeof(%s)", fm_site_as_size(site, length), name), 0,
                fm_site_printf(site, "a length that goes past the end of %s", name));
        }
    }
}
