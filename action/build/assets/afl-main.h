/* Runs a main that was written for AFL++ as a harness: each turn of its loop gets one input. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *stack,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **stack,
                                                           size_t *size);
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);
int afl_main(int argc, char **argv) __asm__("afl_main");

enum {
    AFL_STACK = 8 << 20,
    AFL_INPUT = 1 << 20
};
static struct {
    ucontext_t engine, program;
    const void *engine_stack;
    size_t engine_stack_size;
    char *stack;
    int turns, has_ended, input;
    unsigned size;
} afl;
static unsigned char afl_data[AFL_INPUT + 64];

__attribute__((no_sanitize("address"))) static void afl_switch(int to_program)
{
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, to_program ? afl.stack : afl.engine_stack,
                                       to_program ? (size_t)AFL_STACK : afl.engine_stack_size);
    volatile int is_back = 0;
    getcontext(to_program ? &afl.engine : &afl.program);
    if (!is_back++)
        setcontext(to_program ? &afl.program : &afl.engine);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

static void afl_start(void)
{
    static char name[] = "harness", path[] = "/dev/stdin", *words[] = {name, path, NULL};
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &afl.engine_stack, &afl.engine_stack_size);
    afl_main(AFL_ARGUMENTS, words);
    afl.has_ended = 1;
    afl_switch(0);
}

static int afl_loop(void)
{
    if (afl.turns++)
        afl_switch(0);
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!afl.stack) {
        afl.stack = (char *)mmap(NULL, AFL_STACK, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(afl.stack, 1 << 16, PROT_NONE);
        afl.input = (int)syscall(SYS_memfd_create, "input", 0);
        dup2(afl.input, STDIN_FILENO);
    }
    if (!afl.turns || afl.has_ended) {
        getcontext(&afl.program);
        afl.program.uc_stack.ss_sp = afl.stack;
        afl.program.uc_stack.ss_size = AFL_STACK;
        makecontext(&afl.program, afl_start, 0);
        afl.turns = afl.has_ended = 0;
    }
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(afl_data, afl.size + 64);
    afl.size = (unsigned)(size < AFL_INPUT ? size : (size_t)AFL_INPUT);
    memcpy(afl_data, data, afl.size);
    /* Such programs may end their input with a NUL, for which AFL++ has room. */
    afl_data[afl.size] = 0;
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(afl_data + afl.size + 1, 63);
    if (ftruncate(afl.input, 0) != 0 || pwrite(afl.input, data, size, 0) < 0)
        abort();
    rewind(stdin);
    lseek(afl.input, 0, SEEK_SET);
    afl_switch(1);
    return 0;
}
#ifdef __cplusplus
}
#endif

#undef __AFL_HAVE_MANUAL_CONTROL
#undef __AFL_COMPILER
#undef __AFL_FUZZ_INIT
#undef __AFL_INIT
#undef __AFL_LOOP
#undef __AFL_FUZZ_TESTCASE_BUF
#undef __AFL_FUZZ_TESTCASE_LEN
#define __AFL_HAVE_MANUAL_CONTROL 1
#define __AFL_COMPILER 1
#define __AFL_FUZZ_INIT()
#define __AFL_INIT() ((void)0)
#define __AFL_LOOP(count) afl_loop()
#define __AFL_FUZZ_TESTCASE_BUF afl_data
#define __AFL_FUZZ_TESTCASE_LEN afl.size
#define main(...)                                 \
    afl_program(__VA_ARGS__) __asm__("afl_main"); \
    int afl_program(__VA_ARGS__)
