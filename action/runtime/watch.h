/*
 * Watches a harness under either engine: counts its executions and saves the inputs that fail.
 *
 * A failure ends the process before any report is written, and is saved only if its stack is new,
 * so a bug that every tenth input meets costs a fork each time and one file in all.
 */
#pragma once

/* Apart from the project's variables, which loop.h restores. */
#pragma clang section bss = "fuzzmend_own_bss" data = "fuzzmend_own_data"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

void __asan_on_error(void);
const char *__asan_get_report_description(void) __attribute__((weak));
void __ubsan_on_report(void);
void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                     unsigned *line, unsigned *column, char **address)
    __attribute__((weak));
extern const char __executable_start[], etext[];

enum {
    TICK_MS = 10,
    MOST_HALVINGS = 4,
    BLOCKED_SECONDS = 4,
    SAVED_BYTES_LIMIT = 64 << 20,
    BYTES_PER_FILE = 16 << 10,
    HISTORY_BYTES = 6 << 20,
    HISTORY_INPUTS = 40000,
    SAVED_HISTORY_LIMIT = 32 << 20,
    ROUTES = 64, /* crashes at one place are told apart by their callers, in this many groups */
    ROUTE_FRAMES = 64,
    INTERRUPTED_FRAMES =
        5, /* four of ours, and the place in a loop where a timer happened to strike */
    /* Each counts the frames that are ours or the sanitizer's, and about four of the project. */
    SIGNAL_FRAMES = 6,
    SANITIZER_FRAMES = 10,
};

static struct {
    int folder;
    volatile FmEngineStatus *status;
    long timeout_ms;
    long least_timeout_ms;
    long memory_mb;
    bool isolated;
    bool loops;
    const uint8_t *volatile input; /* NULL between executions */
    volatile size_t size;
    bool saw_bad_index;
    void (*on_fatal)(void); /* or NULL */
    volatile long busy_ms;
    volatile long blocked_seconds;
} watch;

/* The latest inputs of this process, as in a sequence. The older half goes when it is full. */
static struct {
    uint8_t *data;
    size_t size;
    size_t inputs;
    size_t middle; /* where the younger half starts */
} history;

/* Maps a file of the shared folder, which is made or grown to `size`. */
static void *map_file(const char *name, size_t size)
{
    int file = openat(watch.folder, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *data = file < 0 || ftruncate(file, (off_t)size) != 0
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (data == MAP_FAILED) {
        perror(name);
        _exit(EXIT_FAILURE);
    }
    close(file);
    return data;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x100000001b3 + (hash >> 29);
}

/* Hashes the innermost frames that lie in the program, leaving out those of system libraries. */
static __attribute__((noinline)) uint64_t hash_stack(int frames)
{
    void *stack[24];
    int depth = backtrace(stack, sizeof stack / sizeof *stack);
    uint64_t hash = 0;
    for (int i = 0; i < depth && frames > 0; i++) {
        const char *address = stack[i];
        if (address >= __executable_start && address < etext) {
            hash = mix(hash, (uint64_t)(address - __executable_start));
            frames--;
        }
    }
    return hash;
}

/* Hashes each call on the stack once, but the innermost. A recursion that fills it gives 0. */
static __attribute__((noinline)) unsigned hash_route(int skipped)
{
    void *stack[ROUTE_FRAMES];
    int depth = backtrace(stack, ROUTE_FRAMES);
    uint64_t hash = 0;
    for (int i = 0; i < depth && depth < ROUTE_FRAMES; i++) {
        const char *address = stack[i];
        bool is_first = address >= __executable_start && address < etext;
        if (is_first && skipped-- > 0)
            continue;
        for (int earlier = 0; earlier < i; earlier++)
            is_first = is_first && stack[earlier] != address;
        hash += is_first ? mix(mix(1, (uint64_t)(address - __executable_start)), 0) >> 16 : 0;
    }
    return hash % ROUTES;
}

/* Renamed once whole, since fuzzmend reads the folder while the engine runs. */
static void save_file(const char *name, const char *start, const void *data, size_t size)
{
    int file = openat(watch.folder, "unfinished", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (write(file, start, strlen(start)) >= 0 && write(file, data, size) == (ssize_t)size)
        renameat(watch.folder, "unfinished", watch.folder, name);
    close(file);
}

static void remember_input(const uint8_t *data, uint32_t size)
{
    size_t needed = sizeof size + size;
    if (history.size - history.middle + needed > HISTORY_BYTES / 2 ||
        history.inputs >= HISTORY_INPUTS / 2) {
        history.size -= history.middle;
        memmove(history.data, history.data + history.middle, history.size);
        history.middle = history.size;
        history.inputs = 0;
    }
    if (needed > HISTORY_BYTES / 2)
        return;
    memcpy(history.data + history.size, &size, sizeof size);
    memcpy(history.data + history.size + sizeof size, data, size);
    history.size += needed;
    history.inputs++;
}

/* Each failure may take a quarter of the room that is left, so that later ones get some too. */
static void save_history(const char *name)
{
    uint64_t used = watch.status->history_bytes;
    size_t room =
        BYTES_PER_FILE + (used < SAVED_HISTORY_LIMIT ? SAVED_HISTORY_LIMIT - used : 0) / 4;
    size_t start = 0;
    for (uint32_t size; start < history.size && history.size - start > room;
         start += sizeof size + size)
        memcpy(&size, history.data + start, sizeof size);
    if (start >= history.size)
        return;
    char path[96];
    snprintf(path, sizeof path, FM_HISTORIES_FOLDER "/%s", name);
    save_file(path, FM_SEQUENCE_MARKER, history.data + start, history.size - start);
    watch.status->history_bytes += history.size - start;
}

static __attribute__((noinline)) void save_input(const char *kind, uint64_t hash)
{
    if (!watch.input || watch.status->saved_bytes > SAVED_BYTES_LIMIT)
        return;
    char name[64], path[96];
    unsigned route = strcmp(kind, FM_FAILURE_UNDEFINED) == 0 ? 0 : hash_route(INTERRUPTED_FRAMES);
    snprintf(name, sizeof name, "%s-%016llx-%u", kind, (unsigned long long)hash, route);
    snprintf(path, sizeof path, FM_FAILURES_FOLDER "/%s", name);
    if (faccessat(watch.folder, path, F_OK, 0) == 0)
        return;
    if (strcmp(kind, FM_FAILURE_CRASH) == 0 || strcmp(kind, FM_FAILURE_TIMEOUT) == 0)
        save_history(name);
    save_file(path, "", watch.input, watch.size);
    watch.status->saved_bytes += watch.size + BYTES_PER_FILE;
}

/* Dies by a signal, which is how AFL++ knows a crash, and by one that dumps no core. */
static __attribute__((noinline)) _Noreturn void fail(const char *kind, uint64_t hash)
{
    if (watch.status) {
        save_input(kind, hash);
        watch.status->crashes++;
    }
    kill(getpid(), SIGKILL);
    _exit(EXIT_FAILURE);
}

void __asan_on_error(void)
{
    if (!watch.input)
        return;
    const char *what = __asan_get_report_description ? __asan_get_report_description() : "";
    bool memory =
        strcmp(what, "allocation-size-too-big") == 0 || strcmp(what, "out-of-memory") == 0;
    if (memory && number_from(FM_THRIFTY_VARIABLE))
        watch.input = NULL;
    fail(memory ? FM_FAILURE_MEMORY : FM_FAILURE_CRASH, hash_stack(SANITIZER_FRAMES));
}

void __ubsan_on_report(void)
{
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    if (!__ubsan_get_current_report_data)
        return;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    uint64_t hash = mix(line, column);
    for (; *file; file++)
        hash = mix(hash, (uint8_t)*file);
    bool is_bad_index = strcmp(kind, "out-of-bounds-index") == 0;
    watch.saw_bad_index |= is_bad_index;
    save_input(is_bad_index ? FM_FAILURE_CRASH : FM_FAILURE_UNDEFINED, hash);
}

static void on_fatal_signal(int number)
{
    if (watch.on_fatal)
        watch.on_fatal();
    fail(FM_FAILURE_CRASH, mix(hash_stack(SIGNAL_FRAMES), (uint64_t)number));
}

/* Counts processor time, so that a busy machine makes no timeouts. Each makes it less patient. */
static void on_busy_tick(int number)
{
    (void)number;
    if (!watch.input)
        return;
    watch.busy_ms += TICK_MS;
    uint64_t timeouts = watch.status->timeouts;
    long patience = watch.timeout_ms >> (timeouts < MOST_HALVINGS ? timeouts : MOST_HALVINGS);
    if (watch.busy_ms > patience + TICK_MS && watch.busy_ms > watch.least_timeout_ms) {
        watch.status->timeouts++;
        /* What a thrifty slice has no patience for must not stand in for a hang. */
        fail(FM_FAILURE_TIMEOUT, number_from(FM_THRIFTY_VARIABLE) ? 2 : 0);
    }
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss / 1024 > watch.memory_mb)
        fail(FM_FAILURE_MEMORY, 0);
}

static void on_second(int number)
{
    (void)number;
    if (watch.input && ++watch.blocked_seconds > BLOCKED_SECONDS + watch.timeout_ms / 1000) {
        watch.status->timeouts++;
        fail(FM_FAILURE_TIMEOUT, 1);
    }
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    __real_sigaction(number, &action, NULL);
}

/* Once, before any fork. */
static void watch_open(void)
{
    const char *folder = getenv(FM_FOLDER_VARIABLE);
    watch.folder = open(folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    watch.status = map_file(FM_STATUS_FILE, sizeof *watch.status);
    watch.timeout_ms = number_from(FM_TIMEOUT_VARIABLE);
    watch.least_timeout_ms = number_from(FM_LEAST_TIMEOUT_VARIABLE);
    watch.memory_mb = number_from(FM_MEMORY_VARIABLE);
    watch.isolated = number_from(FM_ISOLATED_VARIABLE);
    watch.loops = number_from(FM_LOOPS_VARIABLE);
    history.data =
        mmap(NULL, HISTORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    static char signal_stack[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        handle(fatal[i], on_fatal_signal);
    handle(SIGPROF, on_busy_tick);
    handle(SIGALRM, on_second);
    signal(SIGPIPE, SIG_IGN);
    hash_stack(1); /* loads the unwinder, which a handler could not do */
}

/* In each process that runs inputs, since timers do not survive a fork. */
static void watch_start_timers(void)
{
    const struct timeval tick = {.tv_usec = TICK_MS * 1000}, second = {.tv_sec = 1};
    setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){second, second}, NULL);
}

/* The harness gets a heap copy of the exact size, so that a read on either side of it is caught. */
static void watch_run(const uint8_t *data, size_t size)
{
    size = within_max_length(size);
    uint8_t *copy = malloc(size);
    memcpy(copy, data, size);
    if (!watch.isolated && history.data != MAP_FAILED)
        remember_input(data, (uint32_t)size);
    watch.status->executions++;
    watch.busy_ms = watch.blocked_seconds = 0;
    watch.size = size;
    watch.input = data;
    if (watch.loops)
        loop_run(LLVMFuzzerTestOneInput, copy, size);
    else
        LLVMFuzzerTestOneInput(copy, size);
    watch.input = NULL;
    free(copy);
}

/* Whether the next input needs a new process. */
static bool watch_is_spent(void)
{
    return watch.isolated && (!watch.loops || loop_is_worn());
}

/* Tries it in a copy. Such threads must be started in each process that runs inputs. */
static bool initialising_starts_threads(int argc, char **argv)
{
    pid_t child = LLVMFuzzerInitialize ? fork() : -1;
    if (child == 0) {
        LLVMFuzzerInitialize(&argc, &argv);
        _exit(has_other_threads());
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}
