#include "patch/syntax.h"

#include <string.h>

#include "base/asset.h"
#include "base/limits.h"

static const char *const kind_names[] = {
    "other", "file",   "function", "parameter", "variable", "block", "declaration", "if",
    "loop",  "label",  "return",   "goto",      "call",     "name",  "member",      "subscript",
    "unary", "binary", "cast",     "string",    "sizeof",   "new",   "delete",      NULL};
static const char *const value_names[] = {"other",    "void",    "bool",  "signed",
                                          "unsigned", "pointer", "array", NULL};
static const char *const home_names[] = {"none",    "local",  "parameter", "file",
                                         "project", "system", NULL};

FM_DEFINE_RECORD(FmNode, fm_node, FM_FIELD_OF(FmNode, kind, ENUM, kind_names),
                 FM_FIELD(FmNode, start, INT), FM_FIELD(FmNode, end, INT),
                 FM_FIELD(FmNode, line, INT), FM_FIELD(FmNode, end_line, INT),
                 FM_FIELD(FmNode, name, STRING), FM_FIELD_OF(FmNode, value, ENUM, value_names),
                 FM_FIELD(FmNode, type, STRING), FM_FIELD(FmNode, element_size, INT64),
                 FM_FIELD(FmNode, bound, STRING), FM_FIELD(FmNode, is_constant, BOOL),
                 FM_FIELD(FmNode, number, INT64), FM_FIELD_OF(FmNode, home, ENUM, home_names),
                 FM_FIELD(FmNode, lacks_variadic_arguments, BOOL),
                 FM_FIELD(FmNode, integer_fields, STRINGS),
                 FM_FIELD_OF(FmNode, children, RECORDS, &fm_node_type));

/* The tree came out of a sandbox, so its ranges are made safe to index the text with. */
static void settle(FmNode *node, int size)
{
    node->start = CLAMP(node->start, 0, size);
    node->end = CLAMP(node->end, node->start, size);
    if (!node->name)
        node->name = g_strdup("");
    if (!node->type)
        node->type = g_strdup("");
    FM_EACH(FmNode, child, node->children) {
        child->parent = node;
        settle(child, size);
    }
}

FmUnit *fm_syntax_loose_unit(const FmProject *project, const char *file, FmLanguage language)
{
    FmUnit *unit = fm_unit_new();
    unit->file = g_strdup(file);
    unit->language = language;
    fm_strings_add_all(unit->flags, project->flags);
    if (language == FM_LANGUAGE_CXX)
        fm_strings_add(unit->flags, project->cxx_standard, NULL);
    return unit;
}

FmNode *fm_syntax_read(const FmSandbox *sandbox, const FmSyntaxRequest *request,
                       FmDeadline deadline, GError **error)
{
    const FmUnit *unit = request->unit;
    g_autofree char *helper = fm_asset_libexec("fuzzmend-syntax");
    g_autoptr(FmCommand) command = fm_command_new(sandbox, helper, request->file, NULL);
    fm_command_addf(command, "%d", request->line);
    fm_command_add(command, unit->file, "-x", unit->language == FM_LANGUAGE_CXX ? "c++" : "c",
                   NULL);
    fm_command_add_all(command, unit->flags);
    command->input = g_bytes_new(request->text, strlen(request->text));
    command->output_limit = 64 * FM_MIB;

    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return NULL;
    if (!fm_outcome_ok(outcome) || outcome->truncated) {
        fm_fail(error, outcome->end == FM_END_TIMED_OUT ? FM_ERROR_TIMEOUT : FM_ERROR_FAILED,
                "libclang could not read a source file");
        return NULL;
    }
    g_autoptr(cJSON) json = fm_json_parse(outcome->out->str, outcome->out->len, error);
    FmNode *tree = json ? fm_record_from_json(&fm_node_type, json, error) : NULL;
    if (tree)
        settle(tree, strlen(request->text));
    return tree;
}

const FmNode *fm_node_child(const FmNode *node, int index)
{
    int count = node ? (int)node->children->len : 0;
    int at = index < 0 ? count + index : index;
    return at >= 0 && at < count ? g_ptr_array_index(node->children, at) : NULL;
}

static void collect(const FmNode *node, FmNodeKind kind, GPtrArray *found)
{
    if (node->kind == kind)
        g_ptr_array_add(found, (void *)node);
    FM_EACH(const FmNode, child, node->children)
        collect(child, kind, found);
}

GPtrArray *fm_node_find(const FmNode *node, FmNodeKind kind)
{
    GPtrArray *found = g_ptr_array_new();
    if (node)
        collect(node, kind, found);
    return found;
}

const FmNode *fm_node_above(const FmNode *node, FmNodeKind kind)
{
    const FmNode *above = node->parent;
    while (above && above->kind != kind)
        above = above->parent;
    return above;
}

const FmNode *fm_node_uncast(const FmNode *node)
{
    while (node && node->kind == FM_NODE_CAST && node->children->len > 0)
        node = fm_node_child(node, -1);
    return node;
}

bool fm_node_is_integer(const FmNode *node)
{
    return node->value == FM_HOLDS_SIGNED || node->value == FM_HOLDS_UNSIGNED;
}

bool fm_node_contains(const FmNode *outer, const FmNode *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}
