#include "patch/propose/site.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"

enum {
    MOST_UNITS = 3,
};

static void add_unit(GPtrArray *units, const FmProject *project, const char *path)
{
    FM_EACH(FmUnit, unit, project->units) {
        if (g_strcmp0(unit->path, path) == 0 && !g_ptr_array_find(units, unit, NULL)) {
            g_ptr_array_add(units, unit);
            return;
        }
    }
}

FmSite *fm_site_read(FmBuild *build, const FmFrame *frame, const GPtrArray *stack,
                     FmDeadline deadline)
{
    const FmProject *project = fm_build_project(build);
    g_autoptr(FmSite) site = g_new0(FmSite, 1);
    site->project = project;
    site->path = g_strdup(frame->path);
    site->line = frame->line;
    site->column = frame->column;
    site->strings = fm_strings_new();
    site->text = fm_file_read_text_beneath(project->root, frame->path, FM_LIMIT_SOURCE_FILE, NULL);
    if (!site->text || site->line <= 0)
        return NULL;

    g_autofree char *file = g_build_filename(project->sandbox_root, frame->path, NULL);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    add_unit(units, project, frame->path);
    FM_EACH(const FmFrame, caller, stack) {
        if (caller->owner == FM_OWNER_PROJECT && units->len + 1 < MOST_UNITS)
            add_unit(units, project, caller->path);
    }
    /* The last resort, for a library that is all headers. */
    bool is_cxx =
        fm_site_name_matches(site->text, "(?m)^\\s*(namespace\\s|template\\s*<|class\\s)");
    g_autoptr(FmUnit) alone =
        fm_syntax_loose_unit(project, file, is_cxx ? FM_LANGUAGE_CXX : FM_LANGUAGE_C);
    g_ptr_array_add(units, alone);

    FM_EACH(const FmUnit, unit, units) {
        FmSyntaxRequest request = {unit, file, site->text, site->line};
        g_clear_pointer(&site->tree, fm_node_free);
        site->tree = fm_syntax_read(fm_build_sandbox(build), &request, deadline, NULL);
        if ((site->function = fm_node_child(site->tree, 0)))
            return g_steal_pointer(&site);
    }
    return NULL;
}

void fm_site_free(FmSite *site)
{
    if (!site)
        return;
    g_free(site->path);
    g_free(site->text);
    g_clear_pointer(&site->tree, fm_node_free);
    g_ptr_array_unref(site->strings);
    g_free(site);
}

bool fm_site_name_matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *fm_site_printf(const FmSite *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(site->strings, text);
    return text;
}

const char *fm_site_text(const FmSite *site, const FmNode *node)
{
    return fm_site_printf(site, "%.*s", node->end - node->start, site->text + node->start);
}

const char *fm_site_operand(const FmSite *site, const FmNode *node)
{
    const char *text = fm_site_text(site, node);
    bool compound = node->kind == FM_NODE_BINARY ? *fm_site_operator(site, node) != '\0'
                                                 : node->kind == FM_NODE_OTHER && strchr(text, '?');
    if (!compound || fm_site_name_matches(text, "^(\\(([^()]++|(?1))*\\))$"))
        return text;
    return fm_site_printf(site, "(%s)", text);
}

static const char *symbols_between(const FmSite *site, int start, int end)
{
    GString *symbols = g_string_new(NULL);
    for (int at = start; at < end; at++) {
        if (!g_ascii_isspace(site->text[at]) && !strchr("()", site->text[at]))
            g_string_append_c(symbols, site->text[at]);
    }
    if (strspn(symbols->str, "+-*/%<>=!&|^~") != symbols->len)
        g_string_truncate(symbols, 0);
    char *text = g_string_free(symbols, FALSE);
    g_ptr_array_add(site->strings, text);
    return text;
}

/* libclang names operators only from version 17 on, so they are read from the text. */
const char *fm_site_as_size(const FmSite *site, const FmNode *number)
{
    const char *text = fm_site_operand(site, number);
    return number->value == FM_HOLDS_SIGNED && !number->is_constant
               ? fm_site_printf(site, "(size_t)%s", text)
               : text;
}

const char *fm_site_operator(const FmSite *site, const FmNode *node)
{
    const FmNode *first = fm_node_child(node, 0), *last = fm_node_child(node, -1);
    if (!first || (node->kind != FM_NODE_BINARY && node->kind != FM_NODE_UNARY))
        return "";
    if (node->kind == FM_NODE_BINARY)
        return symbols_between(site, first->end, last->start);
    const char *prefix = symbols_between(site, node->start, first->start);
    return *prefix ? prefix : symbols_between(site, first->end, node->end);
}

bool fm_site_operator_is(const FmSite *site, const FmNode *node, const char *operators)
{
    g_auto(GStrv) choices = g_strsplit(operators, " ", -1);
    return g_strv_contains((const char *const *)choices, fm_site_operator(site, node));
}

GPtrArray *fm_site_find(const FmSite *site, FmNodeKind kind)
{
    g_autoptr(GPtrArray) all = fm_node_find(site->function, kind);
    GPtrArray *found = g_ptr_array_new();
    FM_EACH(FmNode, node, all) {
        if (node->line <= site->line && site->line <= node->end_line)
            g_ptr_array_add(found, node);
    }
    return found;
}

bool fm_site_is_pure(const FmSite *site, const FmNode *node)
{
    bool measures = fm_site_name_matches(node->name, "^(strn?len|size|length)$");
    if ((node->kind == FM_NODE_CALL && !measures) ||
        fm_site_operator_is(site, node, "++ -- = += -= *= /= %= |= &= ^= <<= >>="))
        return false;
    FM_EACH(const FmNode, child, node->children) {
        if (!fm_site_is_pure(site, child))
            return false;
    }
    return true;
}

bool fm_site_mentions(const FmSite *site, const FmNode *node, const char *text)
{
    if ((node->kind == FM_NODE_NAME || node->kind == FM_NODE_MEMBER) &&
        g_str_equal(fm_site_text(site, node), text))
        return true;
    FM_EACH(const FmNode, child, node->children) {
        if (fm_site_mentions(site, child, text))
            return true;
    }
    return false;
}

const char *fm_site_holder_of(const FmSite *site, const FmNode *value)
{
    while (value->parent && value->parent->kind == FM_NODE_CAST)
        value = value->parent;
    const FmNode *parent = value->parent;
    if (!parent || fm_node_child(parent, -1) != value)
        return NULL;
    if (parent->kind == FM_NODE_VARIABLE)
        return parent->value == FM_HOLDS_ARRAY ? NULL : parent->name;
    return parent->kind == FM_NODE_BINARY && fm_site_operator_is(site, parent, "=")
               ? fm_site_text(site, fm_node_child(parent, 0))
               : NULL;
}

static void find_value(const FmSite *site, const FmNode *node, const char *lvalue, int before,
                       const FmNode **found)
{
    if (node->end <= before && g_strcmp0(fm_site_holder_of(site, node), lvalue) == 0)
        *found = node;
    FM_EACH(const FmNode, child, node->children)
        find_value(site, child, lvalue, before, found);
}

const FmNode *fm_site_value_of(const FmSite *site, const char *lvalue, int before)
{
    const FmNode *found = NULL;
    find_value(site, site->function, lvalue, before, &found);
    return fm_node_uncast(found);
}

const char *fm_site_released(const FmSite *site, const FmNode *node)
{
    const FmNode *last = fm_node_uncast(fm_node_child(node, -1));
    bool releases =
        node->kind == FM_NODE_CALL && node->children->len > 1 &&
        fm_site_name_matches(node->name, "free|delete|destroy|release|dealloc|dispose|close");
    if (!last || !(releases || node->kind == FM_NODE_DELETE))
        return NULL;
    if (last->kind == FM_NODE_UNARY && fm_site_operator_is(site, last, "&"))
        last = fm_node_child(last, 0);
    return fm_site_text(site, last);
}

/* A do loop is the one whose body comes first. */
static const FmNode *body_of_loop(const FmNode *loop)
{
    const FmNode *first = fm_node_child(loop, 0);
    return first->kind == FM_NODE_BLOCK ? first : fm_node_child(loop, -1);
}

static bool is_statement(const FmNode *node)
{
    switch (node->parent->kind) {
    case FM_NODE_BLOCK:
        return true;
    case FM_NODE_LABEL:
        return node == fm_node_child(node->parent, -1);
    case FM_NODE_IF:
        return node != fm_node_child(node->parent, 0);
    case FM_NODE_LOOP:
        return node == body_of_loop(node->parent);
    default:
        return false;
    }
}

const FmNode *fm_site_statement_of(const FmNode *node)
{
    while (node->parent && !is_statement(node))
        node = node->parent;
    return node->parent ? node : NULL;
}

const FmNode *fm_site_condition_around(const FmNode *node)
{
    const FmNode *statement = fm_site_statement_of(node);
    if (!statement || statement == node ||
        (statement->kind != FM_NODE_IF && statement->kind != FM_NODE_LOOP))
        return NULL;
    while (node->parent != statement)
        node = node->parent;
    return node->kind == FM_NODE_DECLARATION ? NULL : node;
}

bool fm_site_points_at(const FmSite *site, const FmNode *node)
{
    int line_start = node->start;
    while (line_start > 0 && site->text[line_start - 1] != '\n')
        line_start--;
    int at = line_start + site->column - 1;
    return node->line == site->line && node->start <= at && at < node->end;
}
