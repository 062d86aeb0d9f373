/*
 * Runs a test or example of the project, and keeps the bytes that it passes to the library, sends,
 * or leaves in a file. The linker puts the wrappers below in place of the real functions.
 * Each seed is appended to the file argv[1] as a 32-bit length and its bytes, and each call that
 * the program makes itself to argv[1].calls, as learn/traces.c reads it.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A guessed length may run past a buffer. The kernel copies it, and refuses what is not mapped. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

#define SEED_LIMIT 16384
#define SEEDS_PER_PLACE 96
#define LOOKS_PER_PLACE 4096
#define NONE (-1)

typedef uintptr_t Word;

/* Remembers what one source of seeds gave, so that a loop does not crowd out the rest. */
typedef struct {
    uint32_t hashes[SEEDS_PER_PLACE];
    unsigned kept;
    unsigned looks;
} Place;

/* Where a function's arguments hold bytes: indexes of parameters, and sizes of their integers. */
typedef struct {
    enum {
        END,
        INPUT,
        STRING,
        OUTPUT,
        STREAM
    } kind;
    int bytes;
    int size, size_width;
    int count, count_width; /* a pointer to how much was written */
    Place place;
} Spot;

static long output = NONE, trace = NONE;
static __thread void *outer_call; /* the frame of the wrapper that is under way */

UNCHECKED static void keep(Place *place, const void *data, size_t size)
{
    uint8_t copy[SEED_LIMIT];
    struct iovec to = {copy, size < SEED_LIMIT ? size : SEED_LIMIT};
    struct iovec from = {(void *)data, to.iov_len};
    unsigned kept = place->kept;
    if (size < 2 || kept >= SEEDS_PER_PLACE || place->looks++ >= LOOKS_PER_PLACE)
        return;
    int saved = errno;
    long copied = syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L);
    uint32_t hash = 0;
    for (long i = 0; i < copied; i++)
        hash = (hash + copy[i] + 1) * 16777619U;
    unsigned seen = 0;
    while (seen < kept && place->hashes[seen] != hash)
        seen++;
    if (copied > 0 && seen == kept) {
        uint32_t length = (uint32_t)copied;
        struct iovec parts[] = {{&length, sizeof length}, {copy, length}};
        place->hashes[kept] = hash;
        place->kept = kept + 1;
        syscall(SYS_writev, output, parts, 2L);
    }
    errno = saved;
}

static size_t narrow(Word value, int width)
{
    return width < (int)sizeof value ? value & (((Word)1 << 8 * width) - 1) : value;
}

UNCHECKED static size_t load(Word address, int width)
{
    return width == sizeof(uint32_t) ? *(uint32_t *)address : *(Word *)address;
}

UNCHECKED static void before_call(Spot *spot, const Word *words)
{
    const char *bytes = (const char *)words[spot->bytes];
    size_t size = 0;
    if (!bytes || spot->kind == OUTPUT)
        return;
    if (spot->kind == INPUT) {
        size = narrow(words[spot->size], spot->size_width);
    } else if (spot->kind == STREAM) {
        size = load((Word)bytes + sizeof bytes, spot->size_width);
        bytes = *(const char *const *)bytes;
    }
    while (spot->kind == STRING && size < SEED_LIMIT && bytes[size])
        size++;
    keep(&spot->place, bytes, size);
}

UNCHECKED static void after_call(Spot *spot, const Word *words, Word result)
{
    if (spot->kind != OUTPUT)
        return;
    size_t room = spot->size == NONE ? SEED_LIMIT : narrow(words[spot->size], spot->size_width);
    size_t size = (uint32_t)result;
    if (spot->count != NONE)
        size = words[spot->count] ? load(words[spot->count], spot->count_width) : 0;
    else if (size < 2)
        size = room;
    keep(&spot->place, (const void *)words[spot->bytes], size <= room ? size : 0);
}

UNCHECKED static void trace_call(const char *name, const Word *words, Word result)
{
    static int count;
    struct {
        char name[96];
        Word words[10], result;
        char behind[10][32];
    } call = {"", {0}, result};
    if (count++ >= 2000)
        return;
    int saved = errno;
    strncpy(call.name, name, sizeof call.name - 1);
    for (int i = 0; i < 10; i++) {
        struct iovec to = {call.behind[i], 32}, from = {(void *)(call.words[i] = words[i]), 32};
        if (words[i] > 65536)
            syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L);
    }
    syscall(SYS_write, trace, &call, sizeof call);
    errno = saved;
}

/* Integers and pointers are all passed as words, so one signature serves every such function. */
#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j
#define PROBE(wrapper, real, ...)                                    \
    Word real(WORDS(Word));                                          \
    Word wrapper(WORDS(Word))                                        \
    {                                                                \
        static Spot spots[] = {__VA_ARGS__, {END}};                  \
        const Word words[] = {WORDS()};                              \
        for (Spot *spot = spots; spot->kind; spot++)                 \
            before_call(spot, words);                                \
        void *outer = outer_call, *own = __builtin_frame_address(0); \
        outer_call = outer > own ? outer : own;                      \
        Word result = real(WORDS());                                 \
        if (outer <= own)                                            \
            trace_call(#real + 7, words, result), outer_call = NULL; \
        for (Spot *spot = spots; spot->kind; spot++)                 \
            after_call(spot, words, result);                         \
        return result;                                               \
    }

{{PROBES}}
PROBE(__wrap_send, __real_send, {INPUT, 1, 2, sizeof(size_t)})
PROBE(__wrap_sendto, __real_sendto, {INPUT, 1, 2, sizeof(size_t)})

int __real_close(int file);
int __real_fclose(FILE *stream);
ssize_t __real_write(int file, const void *data, size_t size);

static void keep_written_file(int file)
{
    static Place place;
    int saved = errno;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY) {
        char content[SEED_LIMIT];
        snprintf(content, sizeof content, "/proc/self/fd/%d", file);
        int again = open(content, O_RDONLY);
        ssize_t size = read(again, content, sizeof content);
        __real_close(again);
        keep(&place, content, size > 0 ? (size_t)size : 0);
    }
    errno = saved;
}

int __wrap_close(int file)
{
    keep_written_file(file);
    return __real_close(file);
}

int __wrap_fclose(FILE *stream)
{
    fflush(stream);
    keep_written_file(fileno(stream));
    return __real_fclose(stream);
}

ssize_t __wrap_write(int file, const void *data, size_t size)
{
    static Place place;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISSOCK(status.st_mode))
        keep(&place, data, size);
    return __real_write(file, data, size);
}

int program_main(int argc, char **argv, char **envp);

int __wrap_main(int argc, char **argv, char **envp)
{
    output = open(argv[1], O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char name[4096];
    snprintf(name, sizeof name, "%s.calls", argv[1]);
    trace = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    argv[1] = argv[0];
    return program_main(argc - 1, argv + 1, envp);
}

/* The replay runtime, whose main never runs here, still needs this to link. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return 0;
}
