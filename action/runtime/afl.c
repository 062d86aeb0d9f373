/* The main of a harness under AFL++: persistent mode, with inputs in shared memory. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <sys/socket.h>

#include "patterns.h"

enum {
    INPUTS_PER_PROCESS = 100000,
    LARGEST_INPUT = 1 << 20
};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
    __attribute__((weak));

/* AFL++'s runtime. afl-fuzz looks for the two signatures in the program's file. */
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);
extern unsigned *__afl_fuzz_len;
extern uint8_t *__afl_fuzz_ptr;
int __afl_sharedmem_fuzzing = 1;
static const char *volatile signatures[] = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};

static uint8_t buffer[LARGEST_INPUT];
static unsigned mutation_seed;

/* What a harness's own mutator falls back on: changes, inserts or removes a few bytes. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit)
{
    for (int edits = 1 + rand_r(&mutation_seed) % 4; edits > 0; edits--) {
        size_t at = size ? (size_t)rand_r(&mutation_seed) % size : 0;
        int kind = size ? rand_r(&mutation_seed) % 4 : 0;
        if (kind == 0 && size < limit) {
            memmove(data + at + 1, data + at, size++ - at);
            data[at] = (uint8_t)rand_r(&mutation_seed);
        } else if (kind == 1 && size > 1) {
            memmove(data + at, data + at + 1, --size - at);
        } else if (size) {
            data[at] ^= kind == 2 ? 1 << rand_r(&mutation_seed) % 8 : rand_r(&mutation_seed);
        }
    }
    return size;
}

static bool receive(void *data, size_t size)
{
    return size == 0 || recv(STDIN_FILENO, data, size, MSG_WAITALL) == (ssize_t)size;
}

/* AFL++ never calls a mutator that is linked into the target, so a copy of the target does. */
static int serve_mutations(void)
{
    if (!LLVMFuzzerCustomMutator)
        return EXIT_SUCCESS;
    send(STDIN_FILENO, "", 1, 0);
    FmMutation mutation;
    while (receive(&mutation, sizeof mutation) && mutation.size <= mutation.limit &&
           mutation.limit <= sizeof buffer && receive(buffer, mutation.size)) {
        mutation_seed = mutation.seed;
        mutation.size =
            LLVMFuzzerCustomMutator(buffer, mutation.size, mutation.limit, mutation.seed);
        send(STDIN_FILENO, &mutation, sizeof mutation, 0);
        send(STDIN_FILENO, buffer, mutation.size, 0);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    bool serves = argc == 2 && strcmp(argv[1], FM_MUTATE_ARGUMENT) == 0;
    (void)signatures[0];
    bool is_late = !serves && initialising_starts_threads(argc, argv);
    if (LLVMFuzzerInitialize && !is_late)
        LLVMFuzzerInitialize(&argc, &argv);
    if (serves)
        return serve_mutations();

    watch_open();
    patterns_open();
    __afl_manual_init();
    if (is_late)
        LLVMFuzzerInitialize(&argc, &argv);
    watch_start_timers();
    if (!__afl_fuzz_ptr) {
        ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
        watch_run(buffer, size > 0 ? (size_t)size : 0);
        return EXIT_SUCCESS;
    }
    while (__afl_persistent_loop(INPUTS_PER_PROCESS)) {
        watch_run(__afl_fuzz_ptr, *__afl_fuzz_len);
        patterns_note(__afl_fuzz_ptr, *__afl_fuzz_len, false);
        if (watch_is_spent())
            break;
    }
    _exit(EXIT_SUCCESS);
}
