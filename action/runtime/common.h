/* What every runtime does, so that a project's own harness behaves as it does under libFuzzer. */
#pragma once

#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "protocol.h"

typedef void (*Handler)(int);
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);
Handler __real_signal(int number, Handler handler);
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old);
Handler __wrap_signal(int number, Handler handler);
Handler __wrap___sysv_signal(int number, Handler handler);

/* A project's own handler for these would hide a crash or a hang. */
static bool is_our_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGFPE ||
           number == SIGPROF;
}

/* The sanitizers set theirs before main, and not through the linker. */
__attribute__((weak)) int __wrap_sigaction(int number, const struct sigaction *action,
                                           struct sigaction *old)
{
    return __real_sigaction(number, is_our_signal(number) ? NULL : action, old);
}

__attribute__((weak)) Handler __wrap_signal(int number, Handler handler)
{
    return is_our_signal(number) ? SIG_DFL : __real_signal(number, handler);
}

Handler __wrap___sysv_signal(int number, Handler handler)
{
    return __wrap_signal(number, handler);
}

static long number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

static size_t within_max_length(size_t size)
{
    static long limit = -1;
    if (limit < 0)
        limit = number_from(FM_LENGTH_VARIABLE);
    return limit > 0 && size > (size_t)limit ? (size_t)limit : size;
}

/* A fork keeps only the thread that calls it. */
static inline bool has_other_threads(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

static inline int note_bias(struct dl_phdr_info *module, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = module->dlpi_addr;
    return 1;
}

/* What to take off an address in the program, for the symbolizer. */
static inline uintptr_t load_bias(void)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    return bias;
}
