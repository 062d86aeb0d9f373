/* Repairs of a test that the code has already: it comes too late, or it aborts. */
#include "base/scan.h"
#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

/* The index or pointer of the first access in `node` that `bound` mentions, or NULL. */
static const FmNode *find_bounded(const FmSite *site, const FmNode *node, const FmNode *bound)
{
    const FmNode *position = node->kind == FM_NODE_SUBSCRIPT ? fm_node_child(node, 1)
                             : node->kind == FM_NODE_UNARY && fm_site_operator_is(site, node, "*")
                                 ? fm_node_child(node, 0)
                                 : NULL;
    if (position && fm_site_mentions(site, bound, fm_site_text(site, position)))
        return position;
    FM_EACH(const FmNode, child, node->children)
        if ((position = find_bounded(site, child, bound)))
            return position;
    return NULL;
}

/* For `text[at] != ' ' && at < length`. */
void fm_rule_late_bound(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_site_find(site, FM_NODE_BINARY);
    FM_EACH(const FmNode, both, nodes) {
        const FmNode *first = fm_node_child(both, 0), *bound = fm_node_child(both, 1);
        if (!fm_site_operator_is(site, both, "&&") || !fm_site_is_pure(site, both) ||
            !fm_site_operator_is(site, bound, "< <= > >= !=") || find_bounded(site, bound, bound))
            continue;
        while (fm_site_operator_is(site, first, "&&") &&
               !find_bounded(site, fm_node_child(first, 0), bound))
            first = fm_node_child(first, 1);
        while (fm_site_operator_is(site, first, "&&"))
            first = fm_node_child(first, 0);
        if (fm_site_operator_is(site, first, "||") || !find_bounded(site, first, bound))
            continue;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, first->start, first->end, fm_site_text(site, bound));
        fm_edit_replace(edit, bound->start, bound->end, fm_site_text(site, first));
        fm_repair_offer(repair, edit, 0, "Makes %s test \"%s\" before it reads there.",
                        site->function->name, fm_site_text(site, bound));
    }
}

/* Whether the function itself gets `name` from a call, as it would by reading input. */
static bool is_read_here(const FmSite *site, const FmNode *name)
{
    const char *text = fm_site_text(site, name);
    const FmNode *value = fm_site_value_of(site, text, name->start);
    if (value && (value->kind == FM_NODE_CALL || value->kind == FM_NODE_SUBSCRIPT))
        return true;
    g_autoptr(GPtrArray) unaries = fm_node_find(site->function, FM_NODE_UNARY);
    FM_EACH(const FmNode, address, unaries)
        if (address->end <= name->start && fm_site_operator_is(site, address, "&") &&
            g_str_equal(fm_site_text(site, fm_node_child(address, 0)), text))
            return true;
    return false;
}

/* An assertion about the code's own state is left alone: there the fault lies elsewhere. */
void fm_rule_assertion(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) names = fm_site_find(site, FM_NODE_NAME);
    FM_EACH(const FmNode, name, names) {
        const FmNode *statement = fm_site_statement_of(name);
        while (statement && statement->parent->start == statement->start &&
               statement->parent->end == statement->end)
            statement = statement->parent;
        g_autofree char *asserted = statement
                                        ? fm_scan_first("(?s)\\A\\w*(?i:assert)\\s*\\((.*)\\)\\z",
                                                        fm_site_text(site, statement))
                                        : NULL;
        if (!asserted || !fm_node_is_integer(name) || !is_read_here(site, name) ||
            !fm_exits_can_fail(site) || fm_scan_has("\\w\\s*\\(|\\+\\+|--", asserted))
            continue;
        g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_guard(edit, statement, fm_site_printf(site, "!(%s)", asserted), exits->pdata[0]);
        fm_repair_offer(repair, edit, 0, "Makes %s refuse a value of %s that it would abort on.",
                        site->function->name, name->name);
        return;
    }
}
