/* The call graph joined with coverage, as the page draws it. */
#pragma once

#include "record/report.h"

/*
 * A list of {name, path, line, public, covered, total, calls}, the reached functions first.
 * `covered` and `total` count lines, and `calls` holds positions in the list.
 */
cJSON *fm_graph_describe(const FmReport *report);
