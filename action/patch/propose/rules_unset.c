/* Repairs of a value that is used before anything has written it. */
#include <string.h>

#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

/* The argument that says how much a read should give, or NULL for any other call. */
static const FmNode *wanted_count(const FmNode *call)
{
    return g_strcmp0(call->name, "fread") == 0 || g_strcmp0(call->name, "read") == 0 ||
                   g_strcmp0(call->name, "pread") == 0
               ? fm_node_child(call, 3)
               : NULL;
}

void fm_rule_short_read(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_node_find(site->function, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        const FmNode *count = wanted_count(call), *statement = fm_site_statement_of(call);
        if (!count || call->line > site->line || fm_node_uncast(statement) != call ||
            !fm_site_is_pure(site, count))
            continue;
        const char *condition =
            fm_site_printf(site, "%s != %s%s", fm_site_text(site, call),
                           *call->name == 'f' || count->is_constant ? "" : "(ssize_t)",
                           fm_site_operand(site, count));
        g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
        int doubt = 0;
        FM_EACH(const char, leave, exits) {
            g_autoptr(FmEdit) edit = fm_edit_new(site);
            fm_edit_guard(edit, statement, condition, leave);
            fm_edit_remove(edit, statement);
            fm_repair_offer(
                repair, edit, doubt++,
                "Makes %s refuse an input that ends before %s has read all that it asks for.",
                site->function->name, call->name);
        }
    }
}

void fm_rule_unset_variable(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) variables = fm_node_find(site->function, FM_NODE_VARIABLE);
    FM_EACH(const FmNode, variable, variables) {
        if (g_strcmp0(variable->name, repair->crash->variable) != 0 ||
            strchr(fm_site_text(site, variable), '='))
            continue;
        bool is_scalar = variable->value >= FM_HOLDS_BOOL && variable->value <= FM_HOLDS_POINTER;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, variable->end, variable->end,
                        fm_site_printf(site, " = %s",
                                       variable->value == FM_HOLDS_POINTER ? fm_edit_null(site)
                                       : is_scalar                         ? "0"
                                                                           : "{0}"));
        fm_repair_offer(repair, edit, 0, "Makes %s start %s as zero.", site->function->name,
                        variable->name);
    }
}

void fm_rule_unset_memory(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        const FmNode *size = fm_node_child(call, 1);
        if (g_strcmp0(call->name, "malloc") != 0 || !size ||
            !g_str_has_prefix(fm_site_text(site, call), "malloc"))
            continue;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, call->start, call->end,
                        fm_site_printf(site, "calloc(1, %s)", fm_site_text(site, size)));
        fm_repair_offer(repair, edit, 0, "Makes %s clear the memory that it allocates.",
                        site->function->name);
    }
}
