#include "record/report.h"

FM_DEFINE_RECORD(FmExpense, fm_expense, FM_FIELD(FmExpense, name, STRING),
                 FM_FIELD(FmExpense, seconds, DOUBLE));

FM_DEFINE_RECORD(FmUsage, fm_usage, FM_FIELD(FmUsage, provider, STRING),
                 FM_FIELD(FmUsage, model, STRING), FM_FIELD(FmUsage, requests, INT),
                 FM_FIELD(FmUsage, input_tokens, INT64), FM_FIELD(FmUsage, cached_tokens, INT64),
                 FM_FIELD(FmUsage, output_tokens, INT64));

FM_DEFINE_RECORD(FmLines, fm_lines, FM_FIELD(FmLines, path, STRING),
                 FM_FIELD(FmLines, lines, NUMBERS));

FM_DEFINE_RECORD(FmShortfall, fm_shortfall, FM_FIELD(FmShortfall, fault, STRING),
                 FM_FIELD(FmShortfall, base, STRING), FM_FIELD(FmShortfall, broken, STRINGS),
                 FM_FIELD(FmShortfall, untriaged, INT), FM_FIELD(FmShortfall, slow, INT),
                 FM_FIELD(FmShortfall, lost_shards, INT));

FM_DEFINE_RECORD(FmRun, fm_run, FM_FIELD(FmRun, number, INT), FM_FIELD(FmRun, project, STRING),
                 FM_FIELD(FmRun, started, STRING), FM_FIELD(FmRun, commit, STRING),
                 FM_FIELD(FmRun, base, STRING), FM_FIELD(FmRun, shard, STRING),
                 FM_FIELD(FmRun, build_system, STRING), FM_FIELD(FmRun, default_branch, BOOL),
                 FM_FIELD(FmRun, build_seconds, DOUBLE), FM_FIELD(FmRun, total_seconds, DOUBLE),
                 FM_FIELD(FmRun, executions, INT64),
                 FM_FIELD_OF(FmRun, coverage, STRUCT, &fm_totals_type),
                 FM_FIELD(FmRun, open_findings, INT), FM_FIELD(FmRun, incomplete, BOOL),
                 FM_FIELD(FmRun, aborted, BOOL), FM_FIELD(FmRun, was_to_fuzz, BOOL),
                 FM_FIELD(FmRun, is_narrowed, BOOL), FM_FIELD(FmRun, fails_on_limits, BOOL),
                 FM_FIELD_OF(FmRun, shortfall, STRUCT, &fm_shortfall_type),
                 FM_FIELD(FmRun, failed, BOOL), FM_FIELD(FmRun, reason, STRING),
                 FM_FIELD(FmRun, failing, STRINGS), FM_FIELD(FmRun, fail_on, STRING),
                 FM_FIELD(FmRun, fail_verdicts, STRINGS), FM_FIELD(FmRun, warnings, STRINGS));

FM_DEFINE_RECORD(FmRecipe, fm_recipe, FM_FIELD(FmRecipe, finding, STRING),
                 FM_FIELD(FmRecipe, script, STRING));

FM_DEFINE_RECORD(FmReport, fm_report, FM_FIELD_OF(FmReport, run, STRUCT, &fm_run_type),
                 FM_FIELD_OF(FmReport, findings, RECORDS, &fm_finding_type),
                 FM_FIELD_OF(FmReport, harnesses, RECORDS, &fm_progress_type),
                 FM_FIELD_OF(FmReport, coverage, STRUCT, &fm_coverage_type),
                 FM_FIELD_OF(FmReport, gaps, RECORDS, &fm_gap_type),
                 FM_FIELD_OF(FmReport, rounds, RECORDS, &fm_round_type),
                 FM_FIELD_OF(FmReport, earlier_runs, RECORDS, &fm_run_type),
                 FM_FIELD_OF(FmReport, entry_points, RECORDS, &fm_entry_point_type),
                 FM_FIELD_OF(FmReport, functions, RECORDS, &fm_function_type),
                 FM_FIELD_OF(FmReport, changed, RECORDS, &fm_lines_type),
                 FM_FIELD_OF(FmReport, unreached, RECORDS, &fm_lines_type),
                 FM_FIELD_OF(FmReport, stages, RECORDS, &fm_expense_type),
                 FM_FIELD_OF(FmReport, core_time, RECORDS, &fm_expense_type),
                 FM_FIELD_OF(FmReport, recipes, RECORDS, &fm_recipe_type),
                 FM_FIELD_OF(FmReport, usage, STRUCT, &fm_usage_type));

static int gravity(const FmFinding *finding)
{
    static const int ranks[] = {
        [FM_VERDICT_VULNERABILITY] = 0,     [FM_VERDICT_ASSERTION_FAILURE] = 1,
        [FM_VERDICT_WRONG_RESULT] = 2,      [FM_VERDICT_NEEDS_INVESTIGATION] = 2,
        [FM_VERDICT_LIBRARY_HARDENING] = 3, [FM_VERDICT_OOM] = 4,
        [FM_VERDICT_TIMEOUT] = 5,           [FM_VERDICT_DUPLICATE] = 6,
        [FM_VERDICT_HARNESS_BUG] = 7,       [FM_VERDICT_NON_REPRODUCIBLE] = 8,
    };
    return 100 * !fm_finding_is_open(finding) + 10 * ranks[finding->verdict] +
           (int)finding->severity;
}

static int compare_findings(const void *a, const void *b)
{
    const FmFinding *first = *(FmFinding *const *)a, *second = *(FmFinding *const *)b;
    int order = gravity(first) - gravity(second);
    return order ? order : g_strcmp0(first->id, second->id);
}

void fm_report_sort(FmReport *report)
{
    g_ptr_array_sort(report->findings, compare_findings);
}
