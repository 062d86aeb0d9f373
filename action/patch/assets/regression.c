/*
 * Regression test for finding {{ID}} ({{TYPE}}).
 *
 * It runs the harness below on the input that showed the bug. Compile it with the project's sources
 * and {{FLAGS}}. It exits with 0 once the bug is fixed.
{{CALLS}} */
{{HARNESS}}
#include <stdint.h>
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

/* Runs an input, or each input of a sequence, from a block that ends where it does. */
static void regression_run(const unsigned char *bytes, size_t size)
{
    static const char marker[] = "\377SEQUENCE\n";
    size_t at = size > sizeof marker + 2 && !memcmp(bytes, marker, sizeof marker - 1)
                    ? sizeof marker - 1
                    : 0;
    do {
        uint32_t length = (uint32_t)size;
        if (at > 0) {
            memcpy(&length, bytes + at, sizeof length);
            at += sizeof length;
        }
        length = length < size - at ? length : (uint32_t)(size - at);
        unsigned char *block = (unsigned char *)malloc(length ? length : 1);
        memcpy(block, bytes + at, length);
        LLVMFuzzerTestOneInput(length ? block : block + 1, length);
        free(block);
        at += length;
    } while (size - at >= sizeof(uint32_t));
}

int {{MAIN}}(int argc, char **argv)
{
    int (*volatile initialize)(int *, char ***) = LLVMFuzzerInitialize;
    if (initialize)
        initialize(&argc, &argv);
    alarm({{SECONDS}});
    regression_run((const unsigned char *)regression_input, sizeof regression_input - 1);
    return 0;
}
