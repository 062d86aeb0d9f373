#include "patch/propose/exits.h"

#include <stdlib.h>
#include <string.h>

#include "base/scan.h"
#include "patch/propose/edit.h"
#include "patch/propose/stops.h"

/* What the words of an exit say about how well it suits a refused input. */
static const struct {
    const char *pattern;
    int score;
} hints[] = {
    {"long|large|big|range|overflow|bounds|limit|full", 3},
    {"err|fail|inval|bad|corrupt|malformed|return\\s*\\(?-", 2},
    {"^goto", 1},
    {"nomem|memory|alloc", -2},
    {"\\b(\\w+_)?(ok|success|true|none|no_?err\\w*|(?<!goto )done)\\b", -4},
};

static GPtrArray *find_releases(const FmSite *site)
{
    g_autoptr(GPtrArray) nodes = fm_node_find(site->function, FM_NODE_CALL);
    g_ptr_array_extend_and_steal(nodes, fm_node_find(site->function, FM_NODE_DELETE));
    GPtrArray *releases = g_ptr_array_new();
    FM_EACH(FmNode, node, nodes) {
        if (fm_site_statement_of(node) == node && fm_site_released(site, node))
            g_ptr_array_add(releases, node);
    }
    return releases;
}

const FmNode *fm_exits_release_before(const FmSite *site, const char *holder, const FmNode *node)
{
    g_autoptr(GPtrArray) releases = find_releases(site);
    FM_EACH(const FmNode, release, releases) {
        const FmNode *scope = release->parent;
        while (scope->kind == FM_NODE_LABEL)
            scope = scope->parent;
        if (release->end <= node->start && scope->kind == FM_NODE_BLOCK &&
            fm_node_contains(scope, node) && g_str_equal(fm_site_released(site, release), holder))
            return release;
    }
    return NULL;
}

/* thing_new goes with a thing_free that the file knows. */
static const char *matching_destructor(const FmSite *site, const char *constructor)
{
    const char *last_word = strrchr(constructor, '_');
    const char *const verbs[] = {"free", "destroy", "delete", "release", "close"};
    for (size_t at = 0; last_word && at < G_N_ELEMENTS(verbs); at++) {
        const char *name =
            fm_site_printf(site, "%.*s_%s", (int)(last_word - constructor), constructor, verbs[at]);
        if (strstr(site->text, name))
            return name;
    }
    return NULL;
}

const char *fm_exits_release(const FmSite *site, const char *holder, const FmNode *value)
{
    g_autoptr(GPtrArray) releases = find_releases(site);
    FM_EACH(const FmNode, release, releases) {
        if (g_str_equal(fm_site_released(site, release), holder))
            return fm_site_printf(site, "%s;", fm_site_text(site, release));
    }
    if (value->kind == FM_NODE_NEW) {
        bool is_array = strchr(fm_site_text(site, value), '[');
        return fm_site_printf(site, "delete%s %s;", is_array ? "[]" : "", holder);
    }
    if (value->kind != FM_NODE_CALL || value->value != FM_HOLDS_POINTER)
        return NULL;
    const char *function = NULL;
    if (fm_site_name_matches(value->name, "^x?(malloc|calloc|strn?dup)$"))
        function = "free";
    else if (fm_site_name_matches(value->name, "_(new|create|alloc|open)$"))
        function = matching_destructor(site, value->name);
    return function ? fm_site_printf(site, "%s(%s);", function, holder) : NULL;
}

static void find_holders(const FmSite *site, const FmNode *node, const FmNode *statement,
                         GPtrArray *values)
{
    bool acquires = node->kind == FM_NODE_CALL || node->kind == FM_NODE_NEW;
    if (acquires && node->end <= statement->start && fm_site_holder_of(site, node)) {
        const FmNode *block = fm_node_above(node, FM_NODE_BLOCK);
        if (block && fm_node_contains(block, statement))
            g_ptr_array_insert(values, 0, (void *)node);
    }
    FM_EACH(const FmNode, child, node->children)
        find_holders(site, child, statement, values);
}

/* What hangs on the caller's object is the caller's to release, and would be released twice. */
static bool is_callers(const FmSite *site, const FmNode *value)
{
    const FmNode *assignment = fm_node_above(value, FM_NODE_BINARY);
    const FmNode *root = fm_node_child(assignment, 0);
    while (root && root->children->len > 0)
        root = fm_node_child(root, 0);
    return root && root->home != FM_HOME_LOCAL && fm_site_operator_is(site, assignment, "=");
}

/* Releases what the function holds before `statement`, the newest first. Each line ends. */
static const char *cleanup_before(const FmSite *site, const FmNode *statement)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    find_holders(site, site->function, statement, values);
    g_autoptr(GPtrArray) lines = fm_strings_new();
    FM_EACH(const FmNode, value, values) {
        const char *holder = fm_site_holder_of(site, value);
        const char *release = fm_exits_release(site, holder, value);
        if (release && !is_callers(site, value) &&
            !fm_exits_release_before(site, holder, statement))
            fm_strings_add_once(lines, fm_site_printf(site, "%s\n", release));
    }
    g_autofree char *text = fm_strings_join(lines, "");
    return fm_site_printf(site, "%s", text);
}

static bool is_constant_result(const FmSite *site, const FmNode *value)
{
    return !value || value->is_constant ||
           fm_site_name_matches(fm_site_text(site, value), "^\\(?(NULL|nullptr|0)\\)?$");
}

/* The function's last return is its success, unless a label leads to it. */
static bool is_success(const FmSite *site, const FmNode *leave)
{
    const FmNode *body = fm_node_child(site->function, -1), *last = fm_node_child(body, -1);
    FM_EACH(const FmNode, statement, body->children) {
        if (statement->kind == FM_NODE_LABEL)
            return false;
    }
    const char *text = fm_site_text(site, leave);
    return last && leave->children->len > 0 && site->function->value != FM_HOLDS_POINTER &&
           g_str_equal(fm_site_text(site, last), text) &&
           !fm_site_name_matches(text, hints[1].pattern);
}

/* Whether the function takes it where something else has failed, as in `if (error) return 0`. */
static bool follows_failure(const FmSite *site, const FmNode *leave)
{
    const FmNode *branch = leave->parent->kind == FM_NODE_BLOCK ? leave->parent : leave;
    return branch->parent->kind == FM_NODE_IF && fm_node_child(branch->parent, 1) == branch &&
           fm_site_name_matches(fm_site_text(site, fm_node_child(branch->parent, 0)),
                                "^\\w*err(or)?$|!=\\s*\\w*(ok|success)$|\\)\\s*<\\s*0$");
}

/* A jump back, or to a label in a loop, goes on with the work. */
static bool stays(const FmSite *site, const FmNode *leave)
{
    g_autofree char *name = fm_scan_first("^goto\\s+(\\w+)", fm_site_text(site, leave));
    g_autoptr(GPtrArray) labels = fm_node_find(site->function, FM_NODE_LABEL);
    FM_EACH(const FmNode, label, labels)
        if (name &&
            fm_scan_has(fm_site_printf(site, "\\A%s\\s*:", name), fm_site_text(site, label)))
            return (label->start < leave->start || fm_node_above(label, FM_NODE_LOOP)) &&
                   !fm_site_name_matches(name, hints[1].pattern);
    return false;
}

/* An exit of the function's own, with the status that its branch sets before it, or NULL. */
static const char *exit_text(const FmSite *site, const FmNode *leave)
{
    const FmNode *branch = leave->parent->kind == FM_NODE_BLOCK ? leave->parent : leave;
    if ((branch->parent->kind != FM_NODE_IF && branch->parent->kind != FM_NODE_LABEL) ||
        !fm_site_name_matches(fm_site_text(site, leave), "^(return|goto)\\b") ||
        stays(site, leave) ||
        (leave->kind == FM_NODE_RETURN &&
         (!is_constant_result(site, fm_node_child(leave, 0)) ||
          (is_success(site, leave) && !follows_failure(site, leave)))))
        return NULL;
    const char *text = "";
    for (guint at = 0; branch != leave && at < branch->children->len; at++) {
        const FmNode *statement = fm_node_child(branch, at);
        if (fm_site_operator_is(site, statement, "=") && fm_node_child(statement, -1)->is_constant)
            text = fm_site_printf(site, "%s%s;\n", text, fm_site_text(site, statement));
    }
    return fm_site_printf(site, "%s%s;", text, fm_site_text(site, leave));
}

static int score_of(const char *text)
{
    int score = 0;
    for (size_t row = 0; row < G_N_ELEMENTS(hints); row++)
        score += fm_site_name_matches(text, hints[row].pattern) ? hints[row].score : 0;
    return score;
}

static const char *own_exit(const FmSite *site, const FmNode *statement)
{
    g_autoptr(GPtrArray) leaves = fm_node_find(site->function, FM_NODE_RETURN);
    g_ptr_array_extend_and_steal(leaves, fm_node_find(site->function, FM_NODE_GOTO));
    const char *best = NULL;
    int best_score = 0, best_distance = G_MAXINT;
    FM_EACH(const FmNode, leave, leaves) {
        const char *text = exit_text(site, leave);
        int score = text ? 2 * score_of(text) + follows_failure(site, leave) : -1,
            distance = abs(leave->line - statement->line);
        if (score > best_score || (score == best_score && distance < best_distance)) {
            best = text;
            best_score = score;
            best_distance = distance;
        }
    }
    return best;
}

/* Where the function returns codes such as LIB_OK, the file's best other code of that family. */
static const char *exit_by_family(const FmSite *site)
{
    g_autofree char *prefix = fm_scan_first("\\breturn\\s*\\(?([A-Z][A-Z\\d]*_)\\w+\\)?;",
                                            fm_site_text(site, site->function));
    g_autoptr(GPtrArray) codes = fm_scan_all(
        fm_site_printf(site, "(?:\\breturn|[^=!<>]=)\\s*\\(?(%s\\w+)\\)?;", prefix ?: ""),
        prefix ? site->text : "");
    const char *best = NULL;
    FM_EACH(const char, code, codes)
        if (fm_site_name_matches(code, hints[1].pattern) &&
            score_of(code) > (best ? score_of(best) : 0))
            best = code;
    return best ? fm_site_printf(site, "return %s;", best) : NULL;
}

bool fm_exits_can_fail(const FmSite *site)
{
    return (site->function->value != FM_HOLDS_VOID && own_exit(site, site->function)) ||
           exit_by_family(site) || fm_stops_find(site, site->function);
}

static const char *exit_by_type(const FmSite *site)
{
    switch (site->function->value) {
    case FM_HOLDS_VOID:
        return "return;";
    case FM_HOLDS_BOOL:
        return "return false;";
    case FM_HOLDS_SIGNED:
        return fm_site_name_matches(site->function->type, "bool") ? "return 0;" : "return -1;";
    case FM_HOLDS_UNSIGNED:
        return "return 0;";
    case FM_HOLDS_POINTER:
        return fm_site_printf(site, "return %s;", fm_edit_null(site));
    default:
        return NULL;
    }
}

GPtrArray *fm_exits_before(const FmSite *site, const FmNode *statement)
{
    GPtrArray *exits = g_ptr_array_new();
    const char *leave = own_exit(site, statement);
    const char *stop = fm_stops_find(site, site->function);
    if (!stop && !leave)
        stop = fm_stops_find(site, NULL);
    if (stop)
        g_ptr_array_add(exits, (void *)stop);
    if (!leave)
        leave = exit_by_family(site) ?: exit_by_type(site);
    const char *cleanup = leave && !strstr(leave, "goto ") ? cleanup_before(site, statement) : "";
    if (*cleanup)
        g_ptr_array_add(exits, (void *)fm_site_printf(site, "%s%s", cleanup, leave));
    if (leave)
        g_ptr_array_add(exits, (void *)leave);
    if (fm_node_above(statement, FM_NODE_LOOP))
        g_ptr_array_add(exits, (void *)"break;");
    return exits;
}
