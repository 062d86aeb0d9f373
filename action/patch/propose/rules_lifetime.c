/* Repairs of memory that is released twice, too early or never, or that has moved. */
#include <string.h>

#include "patch/propose/exits.h"
#include "patch/propose/rules.h"
#include "triage/site.h"

static const FmNode *release_at(const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_site_find(site, FM_NODE_CALL);
    g_ptr_array_extend_and_steal(nodes, fm_site_find(site, FM_NODE_DELETE));
    FM_EACH(const FmNode, node, nodes) {
        if (fm_site_statement_of(node) == node && fm_site_released(site, node))
            return node;
    }
    return NULL;
}

/* Only a leak would show that the release was needed, and none is seen of a file or in a program.
 */
static void offer_removal(FmRepair *repair, const FmSite *site, const FmNode *release, int doubt)
{
    if (fm_site_stack_has(repair->crash->stack, "main") ||
        (release->kind == FM_NODE_CALL &&
         fm_site_name_matches(release->name, "^[fp]?close(dir)?$")))
        return;
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    fm_edit_remove(edit, release);
    fm_repair_offer(repair, edit, doubt, "Removes a release of %s from %s, which does not own it.",
                    fm_site_released(site, release), site->function->name);
}

void fm_rule_early_release(FmRepair *repair, const FmSite *site)
{
    const FmNode *release = release_at(site);
    if (!release)
        return;
    const FmNode *pointer = fm_node_uncast(fm_node_child(release, -1));
    const char *name = fm_site_released(site, release);
    if (pointer->value == FM_HOLDS_POINTER && pointer->home != FM_HOME_PARAMETER) {
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_insert_after(edit, release,
                             fm_site_printf(site, "%s = %s;", name, fm_edit_null(site)));
        fm_repair_offer(repair, edit, 0, "Makes %s forget %s once it is released.",
                        site->function->name, name);
    }
    offer_removal(repair, site, release, 1);
}

void fm_rule_second_release(FmRepair *repair, const FmSite *site)
{
    const FmNode *release = release_at(site);
    if (release)
        offer_removal(repair, site, release, 0);
}

/* The statement of a block in the site's function during which realloc moved the memory, or NULL.
 */
static const FmNode *find_move(const FmCrash *crash, const FmSite *site)
{
    bool is_moved = false;
    g_autoptr(GPtrArray) calls = fm_node_find(site->function, FM_NODE_CALL);
    FM_EACH(const FmFrame, frame, crash->release) {
        is_moved |= frame->owner == FM_OWNER_SYSTEM && strstr(frame->function, "realloc");
        FM_EACH(const FmNode, call, calls) {
            if (!is_moved || g_strcmp0(frame->path, site->path) != 0 || frame->line < call->line ||
                frame->line > call->end_line)
                continue;
            while (call->parent && call->parent->kind != FM_NODE_BLOCK)
                call = call->parent;
            return call;
        }
    }
    return NULL;
}

/* The pointer that `&base[i]` or `base + i` leads into. */
static const FmNode *base_of(const FmSite *site, const FmNode *value)
{
    while (value && (value->kind == FM_NODE_SUBSCRIPT || fm_site_operator_is(site, value, "& + -")))
        value = fm_node_uncast(fm_node_child(value, 0));
    return value && (value->kind == FM_NODE_NAME || value->kind == FM_NODE_MEMBER) &&
                   value->value == FM_HOLDS_POINTER
               ? value
               : NULL;
}

void fm_rule_moved(FmRepair *repair, const FmSite *site)
{
    const FmNode *move = find_move(repair->crash, site);
    g_autoptr(GPtrArray) pointers = fm_site_find(site, FM_NODE_NAME);
    FM_EACH(const FmNode, pointer, pointers) {
        const FmNode *base =
            move && pointer->value == FM_HOLDS_POINTER && pointer->home == FM_HOME_LOCAL
                ? base_of(site, fm_site_value_of(site, pointer->name, move->start))
                : NULL;
        if (!base || base->element_size != pointer->element_size || !fm_site_is_pure(site, base))
            continue;
        const char *name = pointer->name, *start = fm_site_text(site, base);
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_insert_before(
            edit, move,
            fm_site_printf(site, "size_t %s_offset = (size_t)(%s - %s);", name, name, start));
        fm_edit_insert_after(edit, move,
                             fm_site_printf(site, "%s = %s + %s_offset;", name, start, name));
        fm_repair_offer(repair, edit, 0, "Makes %s find %s again after %s may have moved.",
                        site->function->name, name, start);
    }
}

static bool is_under_null_test(const FmSite *site, const FmNode *leave, const char *holder)
{
    const FmNode *test = fm_node_above(leave, FM_NODE_IF);
    g_autofree char *name = g_regex_escape_string(holder, -1);
    const char *pattern = fm_site_printf(
        site, "^(!\\s*\\(?%s(\\s*=[^=].*)?|\\(?%s(\\s*=[^=].*)?\\s*==\\s*(NULL|nullptr|0))$", name,
        name);
    return test && fm_site_name_matches(fm_site_text(site, fm_node_child(test, 0)), pattern);
}

/* A member must be released before the object that holds it. */
static const FmNode *place_for_release(const FmSite *site, const FmNode *leave, const char *holder)
{
    const char *object = fm_site_printf(site, "%.*s", (int)strcspn(holder, "-.["), holder);
    const FmNode *release = fm_exits_release_before(site, object, leave);
    return release ? release : leave;
}

static void offer_releases(FmRepair *repair, const FmSite *site, const FmNode *value)
{
    const char *holder = fm_site_holder_of(site, value);
    const char *release = holder ? fm_exits_release(site, holder, value) : NULL;
    const FmNode *scope = fm_node_above(value, FM_NODE_BLOCK);
    if (!release || !scope)
        return;
    g_autoptr(GPtrArray) leaves = fm_node_find(scope, FM_NODE_RETURN);
    g_autoptr(FmEdit) all = fm_edit_new(site);
    FM_EACH(const FmNode, leave, leaves) {
        if (leave->start < value->end || fm_site_mentions(site, leave, holder) ||
            is_under_null_test(site, leave, holder) || fm_exits_release_before(site, holder, leave))
            continue;
        bool is_last = leave->parent->parent == site->function;
        const FmNode *place = place_for_release(site, leave, holder);
        if (!is_last)
            fm_edit_insert_before(all, place, release);
        g_autoptr(FmEdit) one = fm_edit_new(site);
        fm_edit_insert_before(one, place, release);
        fm_repair_offer(repair, one, 1 + is_last, "Makes %s release %s before it returns.",
                        site->function->name, holder);
    }
    fm_repair_offer(repair, all, 0, "Makes %s release %s on each of its early returns.",
                    site->function->name, holder);
}

void fm_rule_leak(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) values = fm_site_find(site, FM_NODE_CALL);
    g_ptr_array_extend_and_steal(values, fm_site_find(site, FM_NODE_NEW));
    FM_EACH(const FmNode, value, values)
        offer_releases(repair, site, value);
}
