/* Repairs of format strings, and of copies and scans of strings that have no bound. */
#include <string.h>

#include "patch/propose/capacity.h"
#include "patch/propose/exits.h"
#include "patch/propose/rules.h"

/* Cutting text short hides bad input, so refusing it comes first. */
enum {
    DOUBT_OF_CUTTING = 2,
};

void fm_rule_format(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        const FmNode *format = fm_node_child(call, -1);
        if (!call->lacks_variadic_arguments || call->children->len < 2 ||
            format->element_size != 1 || fm_node_uncast(format)->kind == FM_NODE_STRING)
            continue;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, format->start, format->start, "\"%s\", ");
        fm_repair_offer(repair, edit, 0, "Passes %s to %s as text, not as its format.",
                        fm_site_text(site, format), call->name);
    }
}

static const char *bytes_left(const FmSite *site, const FmCapacity *capacity)
{
    return capacity->offset ? fm_site_printf(site, "%s - %s", capacity->bytes, capacity->offset)
                            : capacity->bytes;
}

static const char *does_not_fit(const FmSite *site, const FmNode *call, const FmCapacity *capacity)
{
    const FmNode *target = fm_node_child(call, 1), *source = fm_node_child(call, 2);
    const char *length = fm_site_printf(site, "strlen(%s)", fm_site_text(site, source));
    if (g_str_has_suffix(call->name, "cat"))
        length = fm_site_printf(site, "strlen(%s) + %s", fm_site_text(site, target), length);
    if (capacity->offset)
        length = fm_site_printf(site, "%s + %s", capacity->offset, length);
    return fm_site_printf(site, "%s >= %s", length, capacity->bytes);
}

/* Once one append has filled a buffer to the brim, any later one overflows it. */
static void refuse_all_appends(FmRepair *repair, const FmSite *site, const char *target,
                               const FmCapacity *capacity)
{
    g_autoptr(GPtrArray) calls = fm_node_find(site->function, FM_NODE_CALL);
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    int count = 0;
    FM_EACH(const FmNode, call, calls) {
        const FmNode *statement = fm_site_statement_of(call);
        if (!g_str_equal(call->name, "strcat") || call->children->len != 3 || !statement ||
            !g_str_equal(fm_site_text(site, fm_node_child(call, 1)), target))
            continue;
        g_autoptr(GPtrArray) exits = fm_exits_before(site, statement);
        if (exits->len == 0 || !fm_site_is_pure(site, fm_node_child(call, 2)))
            return;
        fm_edit_guard(edit, statement, does_not_fit(site, call, capacity), exits->pdata[0]);
        count++;
    }
    if (count > 1)
        fm_repair_offer(
            repair, edit, -1,
            "Makes %s refuse a string that does not fit in %s, before each of %d appends.",
            site->function->name, target, count);
}

static void offer_refusal(FmRepair *repair, const FmSite *site, const FmNode *call,
                          const FmCapacity *capacity)
{
    const FmNode *target = fm_node_child(call, 1);
    if (!fm_site_is_pure(site, fm_node_child(call, 2)))
        return;
    const char *name = fm_site_text(site, target);
    if (target->value == FM_HOLDS_ARRAY && g_str_equal(call->name, "strcat"))
        refuse_all_appends(repair, site, name, capacity);
    fm_repair_offer_guard(repair, site, call, does_not_fit(site, call, capacity), capacity->doubt,
                          fm_site_printf(site, "a string that does not fit in %s", name));
}

static void offer_cut(FmRepair *repair, const FmSite *site, const FmNode *call,
                      const FmCapacity *capacity)
{
    const FmNode *callee = fm_node_child(call, 0), *target = fm_node_child(call, 1);
    const FmNode *last = fm_node_child(call, -1);
    const char *name = fm_site_text(site, target), *size = bytes_left(site, capacity);
    const char *bounded = "snprintf";
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    if (g_str_equal(call->name, "strcat")) {
        bounded = "strncat";
        fm_edit_replace(edit, last->end, last->end,
                        fm_site_printf(site, ", %s - strlen(%s) - 1", size, name));
    } else if (g_str_equal(call->name, "strcpy")) {
        fm_edit_include(edit, "stdio.h");
        fm_edit_replace(edit, target->end, target->end,
                        fm_site_printf(site, ", %s, \"%%s\"", size));
    } else {
        bounded = call->name[0] == 'v' ? "vsnprintf" : bounded;
        fm_edit_replace(edit, target->end, target->end, fm_site_printf(site, ", %s", size));
    }
    fm_edit_replace(edit, callee->end - (int)strlen(call->name), callee->end, bounded);
    /* What snprintf returns may lie past the buffer's end. */
    bool result_used = fm_site_statement_of(call) != call;
    fm_repair_offer(repair, edit, capacity->doubt + DOUBT_OF_CUTTING * (1 + result_used),
                    "Bounds the %s in %s by the size of %s, which cuts longer text short.",
                    call->name, site->function->name, name);
}

void fm_rule_string_copy(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        if (!fm_site_name_matches(call->name, "^(strcpy|strcat|v?sprintf)$") ||
            call->children->len < 3 ||
            !g_str_has_suffix(fm_site_text(site, fm_node_child(call, 0)), call->name))
            continue;
        g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, fm_node_child(call, 1));
        FM_EACH(const FmCapacity, capacity, capacities) {
            if (g_str_has_prefix(call->name, "str"))
                offer_refusal(repair, site, call, capacity);
            offer_cut(repair, site, call, capacity);
        }
    }
}

static void offer_widths(FmRepair *repair, const FmSite *site, const FmNode *call, int argument)
{
    const FmNode *format = fm_node_child(call, argument);
    g_autoptr(GRegex) regex =
        g_regex_new("%(?:%|\\*?\\d*[hlLzjtm]*(?:\\[\\^?\\]?[^]]*\\]|\\w))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *text = fm_site_text(site, format);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start;
        g_match_info_fetch_pos(match, 0, &start, NULL);
        char first = text[start + 1];
        const FmNode *target = strchr("%*", first) ? NULL : fm_node_child(call, ++argument);
        if (!target || !strchr("s[", first) ||
            g_strcmp0(target->name, repair->crash->variable) != 0)
            continue;
        int at = format->start + start + 1;
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, at, at,
                        fm_site_printf(site, "%" G_GINT64_FORMAT, repair->crash->region_size - 1));
        fm_repair_offer(repair, edit, 0, "Gives %s the width of %s, which cuts longer text short.",
                        call->name, target->name);
    }
}

/* A width has to be a number, which the sanitizer knows of a variable. */
void fm_rule_scan_width(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_site_find(site, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        int format = g_str_equal(call->name, "scanf") ? 1 : 2;
        if (fm_site_name_matches(call->name, "^[sf]?scanf$") && (int)call->children->len > format &&
            fm_node_child(call, format)->kind == FM_NODE_STRING)
            offer_widths(repair, site, call, format);
    }
}

static void offer_precision(FmRepair *repair, const FmSite *site, const FmNode *text, int at)
{
    g_autoptr(GPtrArray) capacities = fm_capacity_find(repair, site, text);
    const FmCapacity *capacity = capacities->len ? capacities->pdata[0] : NULL;
    if (text->home != FM_HOME_PARAMETER || !capacity || capacity->doubt > 0 || capacity->offset)
        return;
    g_autoptr(FmEdit) edit = fm_edit_new(site);
    fm_edit_replace(edit, at, at, ".*");
    fm_edit_replace(edit, text->start, text->start,
                    fm_site_printf(site, "(int)%s, ", capacity->count));
    fm_repair_offer(repair, edit, 0, "Makes %s print no more of %s than its length.",
                    site->function->name, text->name);
}

/* For bytes that come with a length, and are printed with %s. */
void fm_rule_precision(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) formats = fm_site_find(site, FM_NODE_STRING);
    g_autoptr(GRegex) regex = g_regex_new("%[^%a-zA-Z]*[hlLzjt]*[%a-zA-Z]", G_REGEX_RAW, 0, NULL);
    FM_EACH(const FmNode, format, formats) {
        guint argument = 0;
        if (repair->crash->access != FM_ACCESS_READ || format->parent->kind != FM_NODE_CALL ||
            !g_ptr_array_find(format->parent->children, format, &argument))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, fm_site_text(site, format), 0, &match);
             g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *conversion = g_match_info_fetch(match, 0);
            int start = 0;
            g_match_info_fetch_pos(match, 0, &start, NULL);
            argument += !g_str_equal(conversion, "%%") + (strchr(conversion, '*') != NULL);
            const FmNode *text = fm_node_child(format->parent, (int)argument);
            if (text && g_str_equal(conversion, "%s"))
                offer_precision(repair, site, text, format->start + start + 1);
        }
    }
}

/* strncpy leaves out the NUL where the text fills the buffer. */
void fm_rule_unterminated(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) calls = fm_node_find(site->function, FM_NODE_CALL);
    FM_EACH(const FmNode, call, calls) {
        const FmNode *target = fm_node_child(call, 1);
        if (repair->crash->access != FM_ACCESS_READ || !g_str_equal(call->name, "strncpy") ||
            call->line >= site->line || fm_site_statement_of(call) != call || !target ||
            target->value != FM_HOLDS_ARRAY)
            continue;
        const char *name = fm_site_text(site, target);
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_insert_after(edit, call,
                             fm_site_printf(site, "%s[sizeof(%s) - 1] = '\\0';", name, name));
        fm_repair_offer(repair, edit, 0, "Ends %s with a NUL, which strncpy may leave out.", name);
    }
}

/* The `*p` or `s[i]` that a comparison sets against a letter other than NUL, or NULL. */
static const FmNode *letter_compared(const FmSite *site, const FmNode *comparison)
{
    const FmNode *letter = fm_node_child(comparison, 0), *other = fm_node_child(comparison, 1);
    if (!fm_site_operator_is(site, comparison, "== !=") || !other->is_constant ||
        other->number == 0)
        return NULL;
    bool reads = letter->kind == FM_NODE_SUBSCRIPT || fm_site_operator_is(site, letter, "*");
    return reads && fm_node_child(letter, 0)->element_size == 1 && fm_site_is_pure(site, letter)
               ? letter
               : NULL;
}

static const char *next_letter(const FmSite *site, const FmNode *letter)
{
    const char *string = fm_site_operand(site, fm_node_child(letter, 0));
    if (letter->kind != FM_NODE_SUBSCRIPT)
        return fm_site_printf(site, "%s[1]", string);
    return fm_site_printf(site, "%s[%s + 1]", string, fm_site_text(site, fm_node_child(letter, 1)));
}

/* A scan for one letter runs over the NUL, or an escape at the very end steps over it. */
void fm_rule_terminator(FmRepair *repair, const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_node_find(site->function, FM_NODE_BINARY);
    FM_EACH(const FmNode, comparison, nodes) {
        const FmNode *letter = letter_compared(site, comparison);
        const FmNode *loop = fm_node_above(comparison, FM_NODE_LOOP);
        if (repair->crash->access != FM_ACCESS_READ || !letter || !loop ||
            site->line < loop->line || site->line > loop->end_line)
            continue;
        bool scans =
            fm_site_statement_of(comparison) == loop && fm_site_operator_is(site, comparison, "!=");
        bool escapes = fm_site_operator_is(site, comparison, "==") &&
                       fm_node_child(comparison, 1)->number == '\\';
        if (!scans && !escapes)
            continue;
        const char *tested = scans ? fm_site_text(site, letter) : next_letter(site, letter);
        g_autoptr(FmEdit) edit = fm_edit_new(site);
        fm_edit_replace(edit, comparison->end, comparison->end,
                        fm_site_printf(site, " && %s != '\\0'", tested));
        fm_repair_offer(repair, edit, 0, "Stops a loop in %s at the end of its string.",
                        site->function->name);
    }
}
