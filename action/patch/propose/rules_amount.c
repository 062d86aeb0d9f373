/* Repairs of an amount that the input can drive too high: a size that wraps, or a depth. */
#include <string.h>

#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

#define DEEPEST "1000"

static void offer_wrap_guard(FmRepair *repair, const FmSite *site, const FmNode *product)
{
    const FmNode *left = fm_node_child(product, 0), *right = fm_node_child(product, 1);
    const FmNode *statement = fm_site_statement_of(product);
    /* In 64 bits, sizes from a file do not wrap. */
    if (!statement || product->is_constant || !fm_site_operator_is(site, product, "* +") ||
        !fm_node_is_integer(product) || !fm_site_is_pure(site, product) ||
        fm_site_name_matches(product->type, "long|size_t|64"))
        return;
    const char *condition =
        fm_site_printf(site, "(unsigned long long)%s %s %s > INT_MAX", fm_site_operand(site, left),
                       fm_site_operator(site, product), fm_site_operand(site, right));
    g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
    int doubt = 0;
    FM_EACH(const char, leave, exits) {
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_include(edit, "limits.h");
        fm_edit_guard(edit, statement, condition, leave);
        fm_repair_offer(repair, edit, doubt, "Makes %s refuse a size that would wrap around.",
                        site->function->name);
        doubt += 4;
    }
}

void fm_rule_wrapped_size(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        for (guint at = 1; at < call->children->len; at++) {
            const FmNode *size = fm_node_uncast(fm_node_child(call, (int)at));
            if (size->kind == FM_NODE_NAME)
                size = fm_site_value_of(site, fm_site_text(site, size), size->start);
            if (size && size->kind == FM_NODE_BINARY)
                offer_wrap_guard(repair, site, size);
        }
    }
}

static bool recurs(const FmCrash *crash, const char *function)
{
    int count = 0;
    FM_EACH(const FmFrame, frame, crash->stack)
        count += g_strcmp0(frame->function, function) == 0;
    return count > 1;
}

/* The function keeps its name and counts its depth, and its body moves to one that it calls. */
static void offer_depth_limit(FmRepair *repair, const FmSite *site, const char *leave, int doubt)
{
    const FmNode *function = site->function, *body = fm_node_child(function, -1);
    const char *head =
        fm_site_printf(site, "%.*s", body->start - function->start, site->text + function->start);
    g_autofree char *escaped = g_regex_escape_string(function->name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\A((?:(?:static|extern|inline)\\s+)*)([\\w\\s*]+?[\\s*])%s(\\s*\\([^.]*\\))(\\s*)\\z",
        escaped);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, head, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 5)
        return;
    g_autoptr(GPtrArray) names = fm_strings_new();
    FM_EACH(const FmNode, parameter, function->children)
        if (parameter->kind == FM_NODE_PARAMETER)
            fm_strings_add(names, parameter->name, NULL);
    g_autofree char *arguments = fm_strings_join(names, ", ");
    const FmNode *first = fm_node_child(body, 0);
    int column = 0;
    while (first->start - column > 0 && strchr(" \t", site->text[first->start - column - 1]))
        column++;
    const char *step =
        column ? fm_site_printf(site, "%.*s", column, site->text + first->start - column) : "    ";
    const char *name = function->name, *result = parts[2];
    bool is_void = function->value == FM_HOLDS_VOID;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "static %s%s_nested%s;\n\n%s{\n", result, name, parts[3], head);
    g_string_append_printf(text, "%sstatic %s int depth_now;\n", step,
                           fm_site_name_matches(site->path, "\\.c$") ? "_Thread_local"
                                                                     : "thread_local");
    g_string_append_printf(text, "%sif (depth_now >= " DEEPEST ")\n%s%s%s\n%sdepth_now++;\n", step,
                           step, step, leave, step);
    g_string_append_printf(text, "%s%s%s%s_nested(%s);\n%sdepth_now--;\n", step,
                           is_void ? "" : function->type,
                           is_void                                 ? ""
                           : g_str_has_suffix(function->type, "*") ? "outcome = "
                                                                   : " outcome = ",
                           name, arguments, step);
    if (!is_void)
        g_string_append_printf(text, "%sreturn outcome;\n", step);
    g_string_append_printf(text, "}\n\nstatic %s%s_nested%s%s", result, name, parts[3], parts[4]);
    g_string_replace(text, "\r\n", "\n", 0);
    g_string_replace(text, "\n", fm_change_line_ending(site->text), 0);
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    fm_edit_replace(edit, function->start, body->start, text->str);
    fm_repair_offer(repair, edit, doubt, "Makes %s refuse to go deeper than " DEEPEST " levels.",
                    name);
}

void fm_rule_recursion(FmRepair *repair, const FmSite *site)
{
    const FmNode *body = fm_node_child(site->function, -1), *first = fm_node_child(body, 0);
    /* A jump out of the body would leave the count too high for ever. */
    if (!first || !recurs(repair->crash, site->function->name) ||
        fm_site_name_matches(site->text, "longjmp|\\bthrow\\b"))
        return;
    g_autoptr(GPtrArray) exits = fm_exits_before(site, first);
    int doubt = 0;
    FM_EACH(const char, leave, exits)
        if (g_str_has_prefix(leave, "return") && !strchr(leave, '\n'))
            offer_depth_limit(repair, site, leave, 4 * doubt++);
}
