/* Repairs that add a missing test for a null pointer or a zero divisor. */
#include <string.h>

#include "patch/propose/rules.h"

/* Outweighs what the origin of a pointer suggests. */
enum {
    SEEN_TO_FAIL = -5
};

static bool is_variable(const FmNode *node)
{
    return node && (node->kind == FM_NODE_NAME || node->kind == FM_NODE_MEMBER ||
                    node->kind == FM_NODE_SUBSCRIPT);
}

static bool comes_from_call(const FmSite *site, const FmNode *pointer)
{
    const FmNode *value = fm_site_value_of(site, fm_site_text(site, pointer), pointer->start);
    return value && value->kind == FM_NODE_CALL;
}

/* The pointer in an expression such as (char *)p + 1, or NULL. */
static const FmNode *pointer_in(const FmSite *site, const FmNode *node)
{
    node = fm_node_uncast(node);
    while (node && fm_site_operator_is(site, node, "+ ++"))
        node = fm_node_uncast(fm_node_child(node, 0));
    return is_variable(node) && node->value == FM_HOLDS_POINTER && fm_site_is_pure(site, node)
               ? node
               : NULL;
}

static void offer_test(FmRepair *repair, const FmSite *site, const FmNode *pointer, bool or_empty,
                       int doubt)
{
    const char *name = fm_site_text(site, pointer);
    doubt += comes_from_call(site, pointer) ? 0 : pointer->home == FM_HOME_PARAMETER ? 4 : 1;
    fm_repair_offer_test(repair, site, pointer,
                         fm_site_printf(site, "%s%s", fm_edit_null_test(site, name),
                                        or_empty ? fm_site_printf(site, " || !*%s", name) : ""),
                         or_empty ? fm_site_printf(site, "%s && *%s", name, name) : name, doubt,
                         fm_site_printf(site, "a null %s", name));
}

void fm_rule_null(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) uses = fm_site_find(site, FM_NODE_MEMBER);
    g_ptr_array_extend_and_steal(uses, fm_site_find(site, FM_NODE_SUBSCRIPT));
    g_ptr_array_extend_and_steal(uses, fm_site_find(site, FM_NODE_UNARY));
    g_ptr_array_extend_and_steal(uses, fm_site_find(site, FM_NODE_BINARY));
    FM_EACH(const FmNode, use, uses) {
        const FmNode *pointer = pointer_in(site, fm_node_child(use, 0));
        bool is_operator = use->kind == FM_NODE_UNARY || use->kind == FM_NODE_BINARY;
        if (pointer && (!is_operator || fm_site_operator_is(site, use, "* + - ++")))
            offer_test(repair, site, pointer, false,
                       fm_site_points_at(site, use) ? SEEN_TO_FAIL : 0);
    }
}

void fm_rule_null_argument(FmRepair *repair, const FmSite *site)
{
    bool asserted = strstr(repair->crash->type, "assert");
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        for (guint at = 1; at < call->children->len; at++) {
            const FmNode *pointer = pointer_in(site, fm_node_child(call, at));
            if (!pointer || (asserted && !comes_from_call(site, pointer)))
                continue;
            offer_test(repair, site, pointer, false, 0);
            if (asserted && pointer->element_size == 1)
                offer_test(repair, site, pointer, true, 1);
        }
    }
}

void fm_rule_zero(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_site_find(site, FM_NODE_BINARY);
    FM_EACH(const FmNode, division, nodes) {
        const FmNode *divisor = fm_node_uncast(fm_node_child(division, 1));
        if (fm_site_operator_is(site, division, "/ % /= %=") && !divisor->is_constant &&
            fm_site_is_pure(site, divisor))
            fm_repair_offer_guard(repair, site, division,
                                  fm_site_printf(site, "%s == 0", fm_site_operand(site, divisor)),
                                  0, "to divide by zero");
    }
}
