#include "report/graph.h"

typedef struct {
    const FmFunction *function;
    FmCount lines;
} Node;

static FmCount count_lines(const FmFunction *function, const FmFileCoverage *file)
{
    FmCount count = {0};
    guint length = file ? MIN(file->lines->len, file->line_hits->len) : 0;
    guint first = 0;
    for (guint end = length; first < end;) {
        guint middle = first + (end - first) / 2;
        if (g_array_index(file->lines, guint32, middle) < (guint32)function->line)
            first = middle + 1;
        else
            end = middle;
    }
    guint32 last = MAX(function->line, function->end_line);
    for (guint at = first; at < length && g_array_index(file->lines, guint32, at) <= last; at++) {
        count.total++;
        count.covered += g_array_index(file->line_hits, guint32, at) > 0;
    }
    return count;
}

static int reached_first(gconstpointer left, gconstpointer right)
{
    return (((const Node *)right)->lines.covered > 0) - (((const Node *)left)->lines.covered > 0);
}

static GArray *list_nodes(const FmReport *report)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(FmFileCoverage, file, report->coverage.files)
        g_hash_table_insert(files, file->path, file);
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(Node));
    FM_EACH(const FmFunction, function, report->functions) {
        if (!function->name || !function->path)
            continue;
        Node node = {function, count_lines(function, g_hash_table_lookup(files, function->path))};
        g_array_append_val(nodes, node);
    }
    g_array_sort(nodes, reached_first);
    return nodes;
}

/* Static functions of several files can share a name, and a call means that of its own file. */
static char *local_name(const char *path, const char *name)
{
    return g_strconcat(path, "\n", name, NULL);
}

static cJSON *describe_calls(const FmFunction *function, GHashTable *by_name, const Node *nodes)
{
    cJSON *calls = cJSON_CreateArray();
    FM_EACH(const char, name, function->calls) {
        g_autofree char *local = local_name(function->path, name);
        const Node *callee = g_hash_table_lookup(by_name, local);
        if (callee || (callee = g_hash_table_lookup(by_name, name)))
            cJSON_AddItemToArray(calls, cJSON_CreateNumber((double)(callee - nodes)));
    }
    return calls;
}

cJSON *fm_graph_describe(const FmReport *report)
{
    g_autoptr(GArray) list = list_nodes(report);
    Node *nodes = (Node *)list->data;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint index = list->len; index-- > 0;) {
        const FmFunction *function = nodes[index].function;
        g_hash_table_insert(by_name, g_strdup(function->name), &nodes[index]);
        g_hash_table_insert(by_name, local_name(function->path, function->name), &nodes[index]);
    }

    cJSON *functions = cJSON_CreateArray();
    for (guint index = 0; index < list->len; index++) {
        const FmFunction *function = nodes[index].function;
        cJSON *json = cJSON_CreateObject();
        fm_json_add_string(json, "name", function->name);
        fm_json_add_string(json, "path", function->path);
        cJSON_AddNumberToObject(json, "line", function->line);
        cJSON_AddBoolToObject(json, "public", function->is_public);
        cJSON_AddNumberToObject(json, "covered", (double)nodes[index].lines.covered);
        cJSON_AddNumberToObject(json, "total", (double)nodes[index].lines.total);
        cJSON_AddItemToObject(json, "calls", describe_calls(function, by_name, nodes));
        cJSON_AddItemToArray(functions, json);
    }
    return functions;
}
