/*
 * Regression test for finding {{ID}} ({{TYPE}}).
 *
 * It runs the harness below on the input that showed the bug. Compile it with the project's sources
 * and {{FLAGS}}. It exits with 0 once the bug is fixed.
 */
{{HARNESS}}
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char regression_input[] ={{INPUT}};

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
    return "detect_leaks={{LEAKS}}:detect_stack_use_after_return=1:"
           "max_allocation_size_mb={{MEGABYTES}}:hard_rss_limit_mb={{MEGABYTES}}";
}

const char *__ubsan_default_options(void)
{
    return "halt_on_error={{HALT}}";
}
{{PROGRAM}}#ifdef __cplusplus
}
#endif

int {{MAIN}}(int argc, char **argv)
{
    int (*volatile initialize)(int *, char ***) = LLVMFuzzerInitialize;
    /* A block of the exact size, so that a byte too far is noticed. */
    size_t size = sizeof regression_input - 1;
    unsigned char *data = (unsigned char *)malloc(size);
    memcpy(data, regression_input, size);
    if (initialize)
        initialize(&argc, &argv);
    alarm({{SECONDS}});
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    return 0;
}
