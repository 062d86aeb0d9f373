#include "record/coverage.h"

FM_DEFINE_RECORD(FmCount, fm_count, FM_FIELD(FmCount, covered, INT64),
                 FM_FIELD(FmCount, total, INT64));

FM_DEFINE_RECORD(FmTotals, fm_totals, FM_FIELD_OF(FmTotals, lines, STRUCT, &fm_count_type),
                 FM_FIELD_OF(FmTotals, branches, STRUCT, &fm_count_type));

FM_DEFINE_RECORD(FmFileCoverage, fm_file_coverage, FM_FIELD(FmFileCoverage, path, STRING),
                 FM_FIELD(FmFileCoverage, lines, NUMBERS),
                 FM_FIELD(FmFileCoverage, line_hits, NUMBERS),
                 FM_FIELD(FmFileCoverage, branch_lines, NUMBERS),
                 FM_FIELD(FmFileCoverage, branch_hits, NUMBERS));

FM_DEFINE_RECORD(FmCoverage, fm_coverage, FM_FIELD_OF(FmCoverage, totals, STRUCT, &fm_totals_type),
                 FM_FIELD_OF(FmCoverage, files, RECORDS, &fm_file_coverage_type));

FM_DEFINE_RECORD(FmGap, fm_gap, FM_FIELD(FmGap, path, STRING), FM_FIELD(FmGap, line, INT),
                 FM_FIELD(FmGap, function, STRING), FM_FIELD(FmGap, guard, STRING),
                 FM_FIELD(FmGap, lines_behind, INT), FM_FIELD(FmGap, action, STRING));

FM_DEFINE_RECORD(FmRound, fm_round, FM_FIELD(FmRound, run, INT), FM_FIELD(FmRound, number, INT),
                 FM_FIELD(FmRound, harness, STRING), FM_FIELD(FmRound, time, STRING),
                 FM_FIELD(FmRound, seconds, DOUBLE), FM_FIELD(FmRound, executions, INT64),
                 FM_FIELD(FmRound, corpus, INT), FM_FIELD(FmRound, crashes, INT),
                 FM_FIELD_OF(FmRound, coverage, STRUCT, &fm_totals_type),
                 FM_FIELD(FmRound, note, STRING));

FM_DEFINE_RECORD(FmProgress, fm_progress,
                 FM_FIELD_OF(FmProgress, harness, STRUCT, &fm_harness_type),
                 FM_FIELD(FmProgress, activity, STRING), FM_FIELD(FmProgress, executions, INT64),
                 FM_FIELD(FmProgress, executions_per_second, DOUBLE),
                 FM_FIELD(FmProgress, seconds, DOUBLE), FM_FIELD(FmProgress, restored, INT),
                 FM_FIELD(FmProgress, saved, INT), FM_FIELD(FmProgress, measured, BOOL),
                 FM_FIELD(FmProgress, input_lines, INT), FM_FIELD(FmProgress, is_stuck, BOOL),
                 FM_FIELD(FmProgress, refusal, STRING),
                 FM_FIELD_OF(FmProgress, coverage, STRUCT, &fm_totals_type));
