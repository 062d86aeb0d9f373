/* The tools' own functions. Each gets valid arguments and appends its result to `out`. */
#pragma once

#include "agent/toolbox.h"

typedef bool FmToolFunction(FmToolbox *toolbox, const cJSON *arguments, GString *out,
                            GError **error);

/* tools_source.c */
FmToolFunction fm_tool_list_source, fm_tool_read_source, fm_tool_search_source,
    fm_tool_read_build_log, fm_tool_set_build_recipe, fm_tool_list_api, fm_tool_list_callers,
    fm_tool_read_change, fm_tool_call_path;

/* tools_harness.c */
FmToolFunction fm_tool_list_harnesses, fm_tool_read_harness, fm_tool_write_harness,
    fm_tool_write_calls, fm_tool_add_command_line;

/* tools_campaign.c */
FmToolFunction fm_tool_fuzz, fm_tool_read_coverage, fm_tool_list_gaps, fm_tool_add_seed,
    fm_tool_add_tokens, fm_tool_skip_gap;

/* tools_finding.c */
FmToolFunction fm_tool_list_findings, fm_tool_read_finding, fm_tool_replay_finding,
    fm_tool_try_neighbours, fm_tool_record_analysis, fm_tool_propose_patch;

/* The lines of a file of the repository, for a path as a model gives it. */
GStrv fm_tool_source_lines(const FmToolbox *toolbox, const char *path, GError **error);

/* A copy of the harness that the argument "harness" names. */
FmHarness *fm_tool_harness(const FmToolbox *toolbox, const cJSON *arguments, GError **error);

void fm_tool_append_totals(GString *out, const FmTotals *totals);

/* Replays one input alone, and appends how that ended. Says in `crashed` whether it failed. */
bool fm_tool_replay(FmToolbox *toolbox, const FmHarness *harness, GBytes *input, GString *out,
                    bool *crashed, GError **error);
