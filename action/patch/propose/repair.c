#include "patch/propose/repair.h"

#include <string.h>

#include "patch/propose/exits.h"

enum {
    DOUBT_OF_OTHER_EXIT = 4,
};

void fm_candidate_free(FmCandidate *candidate)
{
    fm_change_free(candidate->change);
    g_free(candidate->summary);
    g_free(candidate);
}

const FmSite *fm_repair_site(FmRepair *repair, const GPtrArray *stack, guint depth)
{
    FM_EACH(FmFrame, frame, stack) {
        if (frame->owner != FM_OWNER_PROJECT || !frame->path || depth-- > 0)
            continue;
        if (!g_hash_table_contains(repair->sites, frame))
            g_hash_table_insert(repair->sites, frame,
                                fm_site_read(repair->build, frame, stack, repair->deadline));
        return g_hash_table_lookup(repair->sites, frame);
    }
    return NULL;
}

void fm_repair_offer(FmRepair *repair, const FmEdit *edit, int doubt, const char *format, ...)
{
    const FmSite *site = fm_edit_site(edit);
    g_autofree char *result = fm_edit_result(edit);
    g_autoptr(FmChange) change = fm_change_new();
    if (!fm_change_add(change, site->path, site->text, result, NULL) || change->files->len == 0)
        return;
    FM_EACH(const FmCandidate, earlier, repair->candidates) {
        if (g_string_equal(earlier->change->diff, change->diff))
            return;
    }
    va_list arguments;
    va_start(arguments, format);
    FmCandidate *candidate = g_new(FmCandidate, 1);
    *candidate = (FmCandidate){g_steal_pointer(&change), g_strdup_vprintf(format, arguments),
                               repair->rank + doubt};
    va_end(arguments);
    g_ptr_array_add(repair->candidates, candidate);
}

/* A guard goes above `copy = malloc(length)` and its test, so that it has nothing to release. */
static const FmNode *hoist(const FmSite *site, const FmNode *statement, const char *condition)
{
    const FmNode *block = statement->parent;
    guint at = 0;
    if (block->kind != FM_NODE_BLOCK || !g_ptr_array_find(block->children, statement, &at))
        return statement;
    const FmNode *test = at > 1 ? fm_node_child(block, (int)at - 1) : NULL;
    if (test && test->kind != FM_NODE_IF)
        test = NULL;
    const FmNode *before = at > 0 ? fm_node_child(block, (int)at - (test ? 2 : 1)) : NULL;
    if (!before || !fm_site_operator_is(site, before, "=") ||
        !fm_site_name_matches(fm_site_text(site, fm_node_child(before, 1)), "alloc\\w*\\s*\\("))
        return statement;
    const char *holder = fm_site_text(site, fm_node_child(before, 0));
    return !strstr(condition, holder) &&
                   (!test || fm_site_mentions(site, fm_node_child(test, 0), holder))
               ? before
               : statement;
}

void fm_repair_offer_guard(FmRepair *repair, const FmSite *site, const FmNode *node,
                           const char *condition, int doubt, const char *purpose)
{
    const FmNode *statement = fm_site_statement_of(node);
    if (!statement)
        return;
    statement = hoist(site, statement, condition);
    g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
    FM_EACH(const char, leave, exits) {
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_guard(edit, statement, condition, leave);
        fm_repair_offer(repair, edit, doubt, "Makes %s refuse %s.", site->function->name, purpose);
        doubt += DOUBT_OF_OTHER_EXIT;
    }
}

/* Skipping a branch that leaves would let through what it is there to refuse. */
static bool can_join(const FmSite *site, const FmNode *statement)
{
    g_autoptr(GPtrArray) leaves = fm_node_find(statement, FM_NODE_RETURN);
    g_ptr_array_extend_and_steal(leaves, fm_node_find(statement, FM_NODE_GOTO));
    return statement->kind == FM_NODE_LOOP || (leaves->len == 0 && !fm_exits_can_fail(site));
}

void fm_repair_offer_test(FmRepair *repair, const FmSite *site, const FmNode *node, const char *bad,
                          const char *good, int doubt, const char *purpose)
{
    const FmNode *condition = fm_site_condition_around(node);
    if (!condition || !can_join(site, condition->parent)) {
        fm_repair_offer_guard(repair, site, node, bad, doubt, purpose);
        return;
    }
    bool is_loop = condition->parent->kind == FM_NODE_LOOP;
    /* In an `if`, only the alternative that makes the access is given up. */
    const FmNode *part = is_loop ? condition : node;
    while (part != condition && !fm_site_operator_is(site, part->parent, "||"))
        part = part->parent;
    bool loose = fm_site_operator_is(site, part, "|| =");
    const char *text = loose ? fm_site_operand(site, part) : fm_site_text(site, part);
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    fm_edit_replace(
        edit, part->start, part->end,
        fm_site_printf(site, part == condition ? "%s && %s" : "(%s && %s)", good, text));
    fm_repair_offer(repair, edit, doubt, "Keeps %s in %s away from %s.",
                    is_loop ? "a loop" : "a test", site->function->name, purpose);
}
