/*
 * Runs a whole program again and again in one process, which is many times faster than a fork.
 *
 * After each run, all that an exit would have ended is put back: the program's variables, which
 * loop.ld has gathered, its streams, its descriptors and the memory that it asked for. A handler
 * that exit() calls last jumps back here, so the program's own handlers run as they always do.
 * Other state, such as that of a system library, stays. fuzz/loop.h finds out where that matters.
 */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common.h"

extern uint64_t fuzzmend_data_start[] __attribute__((weak)),
    fuzzmend_data_end[] __attribute__((weak)), fuzzmend_bss_start[] __attribute__((weak)),
    fuzzmend_bss_end[] __attribute__((weak));
extern FILE *_IO_list_all;
int __sanitizer_get_ownership(const volatile void *memory) __attribute__((weak));

enum {
    PAGE_WORDS = 4096 / sizeof(uint64_t),
    FEW_PAGES = 64,
    MOST_BLOCKS = 1 << 20,
    AFL_DESCRIPTORS = 198,
    MOST_GROWTH_KB = 256 << 10,
    STANDARD_STREAMS = 3
};

/* Whole pages of the program's variables, as they were before its first run. */
typedef struct {
    uint64_t *start;
    size_t pages;
    uint64_t **copies; /* NULL for a page of zeros */
} Snapshot;

static struct {
    Snapshot data, bss;
    int standard[STANDARD_STREAMS]; /* copies of those descriptors */
    int first_descriptor;           /* that the program may get */
    void **blocks;                  /* that it has allocated in this run */
    size_t block_count;
    bool is_running;
    bool is_copy; /* that the program has forked */
    long first_kb;
    jmp_buf end;
} loop;

/* Not by memcpy, which a sanitizer would stop at the red zones between variables. */
static void copy_page(uint64_t *to, const uint64_t *from)
{
    for (size_t i = 0; i < PAGE_WORDS; i++)
        to[i] = from[i];
}

static const uint64_t zero_page[PAGE_WORDS];

static Snapshot take_snapshot(uint64_t *start, const uint64_t *end)
{
    size_t pages = (size_t)(end - start) / PAGE_WORDS;
    Snapshot snapshot = {start, pages, calloc(pages + 1, sizeof *snapshot.copies)};
    for (size_t i = 0; i < pages * PAGE_WORDS; i++) {
        uint64_t **copy = &snapshot.copies[i / PAGE_WORDS];
        if (start[i] && !*copy)
            copy_page(*copy = malloc(sizeof zero_page), start + i - i % PAGE_WORDS);
    }
    return snapshot;
}

/* Of large arrays a run touches little, so the kernel clears them faster. */
static void restore_snapshot(const Snapshot *snapshot, bool starts_as_zeros)
{
    bool is_cleared =
        starts_as_zeros && snapshot->pages > FEW_PAGES &&
        madvise(snapshot->start, snapshot->pages * sizeof zero_page, MADV_DONTNEED) == 0;
    for (size_t i = 0; i < snapshot->pages; i++)
        if (snapshot->copies[i] || !is_cleared)
            copy_page(snapshot->start + i * PAGE_WORDS,
                      snapshot->copies[i] ? snapshot->copies[i] : zero_page);
}

static void *note_block(void *block)
{
    if (loop.is_running && loop.block_count < MOST_BLOCKS)
        loop.blocks[loop.block_count++] = block;
    return block;
}

/* Through the linker, since what libc allocates for itself must stay. */
#define WRAP(name, parameters, arguments)                                            \
    __attribute__((weak)) void *__real_##name parameters, *__wrap_##name parameters; \
    void *__wrap_##name parameters                                                   \
    {                                                                                \
        return note_block(__real_##name arguments);                                  \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *block, size_t size), (block, size))
WRAP(strdup, (const char *text), (text))

static void mark_copy(void)
{
    loop.is_copy = loop.is_running;
}

static void end_run(void)
{
    if (loop.is_copy)
        _exit(EXIT_SUCCESS);
    _longjmp(loop.end, 1);
}

static void loop_open(void)
{
    loop.blocks = mmap(NULL, MOST_BLOCKS * sizeof *loop.blocks, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < STANDARD_STREAMS; i++)
        loop.standard[i] = fcntl(i, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    for (int i = 0; i < AFL_DESCRIPTORS; i++)
        loop.first_descriptor = fcntl(i, F_GETFD) < 0 ? loop.first_descriptor : i + 1;
    /* Gaps are filled, so that all which the program opens lies above. */
    for (int gap = 0; gap >= 0 && gap < loop.first_descriptor;)
        gap = fcntl(loop.standard[0], F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    pthread_atfork(NULL, NULL, mark_copy);
    loop.data = take_snapshot(fuzzmend_data_start, fuzzmend_data_end);
    loop.bss = take_snapshot(fuzzmend_bss_start, fuzzmend_bss_end);
}

static void close_files(const FILE *newest_to_keep)
{
    while (_IO_list_all && _IO_list_all != newest_to_keep) {
        __fpurge(_IO_list_all);
        fclose(_IO_list_all);
    }
    for (int i = 0; i < STANDARD_STREAMS; i++)
        dup2(loop.standard[i], i);
    /* Three in a row that are not open are taken for the end. */
    for (int i = loop.first_descriptor, misses = 0; i < AFL_DESCRIPTORS && misses < 3; i++)
        misses = close(i) == 0 ? 0 : misses + 1;
}

static void loop_run(int (*run)(const uint8_t *data, size_t size), const uint8_t *data, size_t size)
{
    if (!loop.blocks)
        loop_open();
    FILE *in = stdin, *out = stdout, *errors = stderr, *newest = _IO_list_all;
    stdin = fdopen(STDIN_FILENO, "r");
    stdout = fdopen(STDOUT_FILENO, "w");
    stderr = fdopen(STDERR_FILENO, "w");
    srand(1);
    loop.is_running = true;
    if (_setjmp(loop.end) == 0) {
        atexit(end_run);
        exit(run(data, size));
    }
    loop.is_running = false;
    close_files(newest);
    stdin = in;
    stdout = out;
    stderr = errors;
    for (; loop.block_count > 0; loop.block_count--)
        if (__sanitizer_get_ownership &&
            __sanitizer_get_ownership(loop.blocks[loop.block_count - 1]))
            free(loop.blocks[loop.block_count - 1]);
    restore_snapshot(&loop.data, false);
    restore_snapshot(&loop.bss, true);
    /* This makes libc's getopt forget where it was. */
    if (optind != 1)
        optind = 0;
    opterr = 1;
}

/* Whether this process has lost so much memory that a new one should take over. */
static bool loop_is_worn(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    loop.first_kb = loop.first_kb ? loop.first_kb : usage.ru_maxrss;
    return usage.ru_maxrss - loop.first_kb > MOST_GROWTH_KB;
}
