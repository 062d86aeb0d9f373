#include "api/graph.h"

typedef struct {
    guint number;
    int lines;
    GPtrArray *callees; /* Node */
    guint visit;        /* the last search that met it */
} Node;

struct FmGraph {
    const GPtrArray *functions;
    GHashTable *nodes; /* by name */
    guint visit;
};

static void node_free(void *data)
{
    Node *node = data;
    g_ptr_array_unref(node->callees);
    g_free(node);
}

FmGraph *fm_graph_new(const GPtrArray *functions)
{
    FmGraph *graph = g_new0(FmGraph, 1);
    graph->functions = functions;
    graph->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free);
    FM_EACH(const FmFunction, function, functions) {
        Node *node = g_hash_table_lookup(graph->nodes, function->name);
        if (!node) {
            node = g_new0(Node, 1);
            node->number = g_hash_table_size(graph->nodes);
            node->callees = g_ptr_array_new();
            g_hash_table_insert(graph->nodes, function->name, node);
        }
        node->lines += (int)CLAMP((gint64)function->end_line - function->line + 1, 1, 5000);
    }
    FM_EACH(const FmFunction, function, functions) {
        Node *node = g_hash_table_lookup(graph->nodes, function->name);
        FM_EACH(const char, name, function->calls) {
            Node *callee = g_hash_table_lookup(graph->nodes, name);
            if (callee)
                g_ptr_array_add(node->callees, callee);
        }
    }
    return graph;
}

void fm_graph_free(FmGraph *graph)
{
    g_hash_table_unref(graph->nodes);
    g_free(graph);
}

FmReached *fm_graph_empty_set(const FmGraph *graph)
{
    guint size = g_hash_table_size(graph->nodes);
    return g_byte_array_new_take(g_malloc0(size + 1), size);
}

static GPtrArray *search(FmGraph *graph, const char *function)
{
    GPtrArray *found = g_ptr_array_new();
    Node *start = g_hash_table_lookup(graph->nodes, function);
    graph->visit++;
    if (start) {
        start->visit = graph->visit;
        g_ptr_array_add(found, start);
    }
    for (guint i = 0; i < found->len; i++) {
        const Node *node = found->pdata[i];
        FM_EACH(Node, callee, node->callees) {
            if (callee->visit != graph->visit)
                g_ptr_array_add(found, callee);
            callee->visit = graph->visit;
        }
    }
    return found;
}

int fm_graph_lines(FmGraph *graph, const char *function, const FmReached *known)
{
    g_autoptr(GPtrArray) found = search(graph, function);
    int lines = 0;
    FM_EACH(const Node, node, found)
        lines += known && known->data[node->number] ? 0 : node->lines;
    return lines;
}

void fm_graph_add(FmGraph *graph, const char *function, FmReached *set)
{
    g_autoptr(GPtrArray) found = search(graph, function);
    FM_EACH(const Node, node, found)
        set->data[node->number] = true;
}

int fm_graph_count(const FmGraph *graph, const FmReached *set)
{
    int lines = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, graph->nodes);
    for (void *node; g_hash_table_iter_next(&each, NULL, &node);)
        lines += set->data[((const Node *)node)->number] ? ((const Node *)node)->lines : 0;
    return lines;
}

bool fm_graph_reaches(FmGraph *graph, const char *from, const char *to)
{
    g_autoptr(GPtrArray) found = search(graph, from);
    return g_ptr_array_find(found, g_hash_table_lookup(graph->nodes, to), NULL);
}

/* `files` maps a path to a set of its lines. */
static FmReached *functions_with(const FmGraph *graph, GHashTable *files)
{
    FmReached *set = fm_graph_empty_set(graph);
    FM_EACH(const FmFunction, function, graph->functions) {
        const GArray *lines = function->path ? g_hash_table_lookup(files, function->path) : NULL;
        const Node *node = g_hash_table_lookup(graph->nodes, function->name);
        for (guint i = 0; lines && i < lines->len && !set->data[node->number]; i++) {
            int line = (int)g_array_index(lines, guint32, i);
            set->data[node->number] = line >= function->line && line <= function->end_line;
        }
    }
    return set;
}

FmReached *fm_graph_covered(const FmGraph *graph, const FmCoverage *coverage)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    FM_EACH(const FmFileCoverage, file, coverage->files) {
        GArray *ran = g_array_new(FALSE, FALSE, sizeof(guint32));
        for (guint i = 0; i < MIN(file->lines->len, file->line_hits->len); i++) {
            if (g_array_index(file->line_hits, guint32, i))
                g_array_append_val(ran, g_array_index(file->lines, guint32, i));
        }
        g_hash_table_insert(files, file->path, ran);
    }
    return functions_with(graph, files);
}

FmReached *fm_graph_changed(const FmGraph *graph, const GPtrArray *changed)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmLines, file, changed)
        g_hash_table_insert(files, file->path, file->lines);
    return functions_with(graph, files);
}
