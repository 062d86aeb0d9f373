/* Which code a function can reach, by the call graph. For one thread at a time. */
#pragma once

#include "record/report.h"

typedef struct FmGraph FmGraph;

/* A set of the graph's functions. */
typedef GByteArray FmReached;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmReached, g_byte_array_unref)

/* Borrows `functions` (FmFunction). Overloads are one node. */
FmGraph *fm_graph_new(const GPtrArray *functions);
void fm_graph_free(FmGraph *graph);

FmReached *fm_graph_empty_set(const FmGraph *graph);

/* The lines that `function` reaches, but for those of `known`, which may be NULL. */
int fm_graph_lines(FmGraph *graph, const char *function, const FmReached *known);

/* Adds all that `function` reaches to `set`. */
void fm_graph_add(FmGraph *graph, const char *function, FmReached *set);

/* The lines of the functions in `set`. */
int fm_graph_count(const FmGraph *graph, const FmReached *set);

bool fm_graph_reaches(FmGraph *graph, const char *from, const char *to);

/* The functions that have a line which ran, and those that have one of `changed` (FmLines). */
FmReached *fm_graph_covered(const FmGraph *graph, const FmCoverage *coverage);
FmReached *fm_graph_changed(const FmGraph *graph, const GPtrArray *changed);
