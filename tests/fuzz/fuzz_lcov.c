/* Reads any bytes as llvm-cov's output, and takes the result through union and gaps. */
#include <stdint.h>

#include "coverage/coverage.h"
#include "coverage/gaps.h"
#include "coverage/lcov.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(FmCoverage) parsed = fm_coverage_new();
    g_ptr_array_extend_and_steal(parsed->files, fm_lcov_parse(text));
    g_autoptr(FmCoverage) coverage = fm_coverage_new();
    fm_coverage_add(coverage, parsed);
    g_assert_cmpint(coverage->totals.lines.covered, <=, coverage->totals.lines.total);

    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, coverage);
    g_array_unref(fm_coverage_shares(parts));
    g_autoptr(GPtrArray) functions = fm_function_list_new();
    g_ptr_array_unref(fm_gaps_find(coverage, "/nonexistent", functions, 10));
    return 0;
}
