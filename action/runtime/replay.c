/*
 * A main for harnesses that replays inputs instead of fuzzing. It needs libc alone.
 *
 *   program FILE...    runs each file, in this process
 *   program --supervise MILLISECONDS MEGABYTES FLAGS
 *                      runs the inputs on stdin, each a 32-bit size and its bytes, in workers that
 *                      are forked and watched. FLAGS holds t (together: many inputs in a worker),
 *                      l (look for leaks), o (keep stdout), c (give comparisons in its place)
 *                      and s (four times the stack).
 *
 * The second form answers on stdout with READY and then, for each input in order, the line
 * "END SIGNAL STATUS MICROSECONDS NO_LSAN OUT ERR REPORTS" and as many bytes as the last three say.
 * It stops early once that is ANSWER_LIMIT long. sandbox/replay.c is the other side.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "comparisons.h"

#define WEAK __attribute__((weak))
#define NOINLINE __attribute__((noinline))

/* A program's harness then exits with what its main returned. */
const int fuzz_is_replay = 1;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
WEAK int LLVMFuzzerInitialize(int *argc, char ***argv);
WEAK void __sanitizer_set_report_fd(void *fd);
WEAK void __sanitizer_print_stack_trace(void);
WEAK int __sanitizer_get_ownership(const volatile void *pointer);
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                                   void (*on_free)(const volatile void *));
WEAK size_t __asan_get_alloc_stack(void *pointer, void **trace, size_t size, int *thread);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __lsan_ignore_object(const void *pointer);

#define READY "\nfuzzmend-replay: ready\n"
#define SAMPLE "fuzzmend-replay: sample\n"
#define SAMPLE_SIGNAL (SIGRTMIN + 3)

enum {
    ANSWER_LIMIT = 16 << 20,
    OUT_LIMIT = 256 << 10,
    ERR_LIMIT = 8 << 10,
    REPORTS_LIMIT = 512 << 10,
    FLOOD = 16 << 20,
    SAMPLES = 16,
    CHORE_SECONDS = 30, /* for LLVMFuzzerInitialize or a leak check */
    MOST_ALLOCATIONS = 1 << 20,
    SITES = 1 << 16,
    CHECKS_PER_SITE = 3,
    HIGH_DESCRIPTOR = 200,
};

/* The values of FmReplayEnd. */
typedef enum {
    END_CLEAN = 1,
    END_FAULT,
    END_TIMEOUT,
    END_OUT_OF_MEMORY,
} End;

/* Memory that the supervisor shares with its workers. */
typedef struct {
    off_t next; /* where in `inputs` the first one without an answer starts */
    size_t answered;
    /* Not zero while an input is under way. Whoever clears it answers for that input. */
    atomic_ulong ticket;
    atomic_bool in_harness;
    atomic_bool in_leak_check;
    _Atomic double cpu_at_start;
    bool first_of_worker;
    bool leaks;
    bool leak_check_failed;
    uint8_t checks[SITES]; /* how often blocks from an allocation site have caused a leak check */
} Shared;

static struct {
    double seconds;
    long megabytes;
    bool together;
    bool keep_output;
    int inputs, answers, out, err, reports;
    off_t inputs_size;
    Shared *shared;
} run;

/* What the input under way allocated. Mapped memory, so that LeakSanitizer sees no owner in it. */
static void **allocations;
static atomic_size_t allocation_count;

static void die(const char *what)
{
    fprintf(stderr, "fuzzmend-replay: %s: %s\n", what, strerror(errno));
    _exit(2);
}

static void *map(size_t size, int kind)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die("mmap");
    return memory;
}

static void write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, data, size);
        if (written < 0 && errno != EINTR)
            die("write");
        data += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
}

/* Out of the way of a target that counts on low descriptors, or closes them. */
static int move_high(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        die("dup");
    close(fd);
    return high;
}

static int new_file(void)
{
    int fd = move_high(memfd_create("replay", 0));
    fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static off_t file_size(int fd)
{
    return lseek(fd, 0, SEEK_END);
}

static off_t copy_to_new_file(int from, int *file)
{
    static char buffer[1 << 16];
    *file = new_file();
    for (ssize_t got; (got = read(from, buffer, sizeof buffer)) != 0;) {
        if (got < 0)
            die("read");
        write_all(*file, buffer, (size_t)got);
    }
    return file_size(*file);
}

static double cpu_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The harness gets a heap block of the exact size, so that a byte too far is noticed. */
static NOINLINE void run_bytes(int fd, off_t offset, size_t size)
{
    size = within_max_length(size);
    uint8_t *data = malloc(size);
    if (size > 0 && (!data || pread(fd, data, size, offset) != (ssize_t)size))
        die("reading an input");
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

static void run_input(int fd, off_t offset, size_t size)
{
    char start[sizeof FM_SEQUENCE_MARKER - 1];
    if (size < sizeof start || pread(fd, start, sizeof start, offset) != (ssize_t)sizeof start ||
        memcmp(start, FM_SEQUENCE_MARKER, sizeof start) != 0) {
        run_bytes(fd, offset, size);
        return;
    }
    uint32_t length;
    for (size_t at = sizeof start; size - at >= sizeof length; at += length) {
        if (pread(fd, &length, sizeof length, offset + (off_t)at) != (ssize_t)sizeof length)
            die("reading an input");
        at += sizeof length;
        length = length < size - at ? length : (uint32_t)(size - at);
        if (run.shared) /* the limit on time is for each input of a sequence */
            run.shared->cpu_at_start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
        run_bytes(fd, offset + (off_t)at, length);
    }
}

static uint32_t next_input_size(void)
{
    uint32_t size;
    if (pread(run.inputs, &size, sizeof size, run.shared->next) != (ssize_t)sizeof size)
        die("reading an input");
    return size;
}

static bool has_work(void)
{
    return run.shared->next < run.inputs_size && run.shared->answered < ANSWER_LIMIT;
}

/* Moves the last `limit` bytes of a captured stream to `buffer`, and empties it. */
static size_t take_tail(int fd, char *buffer, size_t limit)
{
    off_t size = file_size(fd);
    if (size <= 0)
        return 0;
    ssize_t got = pread(fd, buffer, limit, size > (off_t)limit ? size - (off_t)limit : 0);
    if (ftruncate(fd, 0) != 0 || got < 0)
        die("reading a log");
    return (size_t)got;
}

static bool contains(const char *text, size_t size, const char *word)
{
    return memmem(text, size, word, strlen(word)) != NULL;
}

static void answer(End end, int status, double seconds)
{
    static char text[OUT_LIMIT + ERR_LIMIT + REPORTS_LIMIT];
    if (comparisons)
        take_comparisons(run.out);
    size_t out = take_tail(run.out, text, OUT_LIMIT);
    size_t err = take_tail(run.err, text + out, ERR_LIMIT);
    char *report = text + out + err;
    size_t reports = take_tail(run.reports, report, REPORTS_LIMIT);
    if (end == END_CLEAN && (WIFSIGNALED(status) || contains(report, reports, "ERROR: ") ||
                             contains(report, reports, "runtime error: ") ||
                             contains(report, reports, "WARNING: MemorySanitizer: ") ||
                             contains(report, reports, "CHECK failed: ")))
        end = END_FAULT;
    if (end == END_CLEAN)
        err = reports = 0;

    char line[128];
    int length = snprintf(line, sizeof line, "%d %d %d %ld %d %zu %zu %zu\n", end,
                          WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                          WIFEXITED(status) ? WEXITSTATUS(status) : 0, (long)(seconds * 1e6),
                          run.shared->leak_check_failed, out, err, reports);
    write_all(run.answers, line, (size_t)length);
    write_all(run.answers, text, out + err + reports);
    run.shared->answered += (size_t)length + out + err + reports;
    run.shared->next += (off_t)sizeof(uint32_t) + next_input_size();
}

static void on_malloc(const volatile void *pointer, size_t size)
{
    (void)size;
    size_t index = atomic_fetch_add(&allocation_count, 1);
    if (index < MOST_ALLOCATIONS)
        allocations[index] = (void *)pointer;
}

static void on_free(const volatile void *pointer)
{
    (void)pointer;
}

static uint8_t *checks_of_site(void *block)
{
    void *trace[6];
    int thread;
    uint64_t hash = 0;
    size_t depth = __asan_get_alloc_stack(block, trace, sizeof trace / sizeof *trace, &thread);
    for (size_t i = 0; i < depth; i++)
        hash = (hash ^ (uintptr_t)trace[i]) * 0x9e3779b97f4a7c15U;
    return &run.shared->checks[(hash >> 32) % SITES];
}

/*
 * Cuts `allocations` down to the blocks that are still there, and says whether they are worth a
 * check, which takes milliseconds. In a sweep, blocks from a site that was checked enough are not.
 */
static NOINLINE bool find_survivors(size_t *survivors)
{
    size_t count = allocation_count;
    bool suspect = count > MOST_ALLOCATIONS;
    *survivors = 0;
    for (size_t i = 0; i < count && i < MOST_ALLOCATIONS; i++) {
        if (!__sanitizer_get_ownership(allocations[i]))
            continue;
        allocations[(*survivors)++] = allocations[i];
        suspect = suspect || !run.together || *checks_of_site(allocations[i]) < CHECKS_PER_SITE;
    }
    return suspect;
}

/* A stale pointer on the stack would pass for an owner. */
static NOINLINE void wipe_stack(void)
{
    char area[1 << 15];
    explicit_bzero(area, sizeof area);
}

static bool check_leaks(void)
{
    size_t survivors;
    bool suspect = find_survivors(&survivors), leaked = false;
    if (suspect) {
        wipe_stack();
        run.shared->in_leak_check = true;
        leaked = __lsan_do_recoverable_leak_check() != 0;
        run.shared->in_leak_check = false;
    }
    for (size_t i = 0; run.together && i < survivors; i++) {
        uint8_t *checks = checks_of_site(allocations[i]);
        if (suspect && *checks < CHECKS_PER_SITE)
            *checks = leaked ? CHECKS_PER_SITE : *checks + 1;
        __lsan_ignore_object(allocations[i]); /* not to be laid at a later input's door */
    }
    return leaked;
}

static void print_sample(int signal_number)
{
    (void)signal_number;
    int saved = errno;
    if (__sanitizer_print_stack_trace && write(run.reports, SAMPLE, sizeof SAMPLE - 1) > 0)
        __sanitizer_print_stack_trace(); // NOLINT(bugprone-signal-handler): killed if it sticks
    errno = saved;
}

static void prepare_worker(char *program)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (run.keep_output)
        dup2(run.out, STDOUT_FILENO);
    dup2(run.err, STDERR_FILENO);
    /* Apart from stderr, so that a target can neither bury a report nor imitate one. */
    if (__sanitizer_set_report_fd)
        __sanitizer_set_report_fd((void *)(intptr_t)run.reports);
    struct sigaction action = {.sa_handler = print_sample, .sa_flags = SA_RESTART};
    sigaction(SAMPLE_SIGNAL, &action, NULL);
    signal(SIGPIPE, SIG_IGN);

    static char *words[2];
    char **argv = words;
    int argc = 1;
    words[0] = program;
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    if (run.shared->leaks) {
        allocations = map(MOST_ALLOCATIONS * sizeof *allocations, MAP_PRIVATE);
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    }
}

static void work(char *program)
{
    Shared *shared = run.shared;
    prepare_worker(program);
    pid_t self = getpid();
    for (;;) {
        allocation_count = 0;
        shared->cpu_at_start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
        shared->in_harness = true;
        run_input(run.inputs, shared->next + (off_t)sizeof(uint32_t), next_input_size());
        if (getpid() != self)
            _exit(0); /* the target forked, and its child came back here */
        shared->in_harness = false;
        double seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - shared->cpu_at_start;
        fflush(NULL);
        bool leaked = shared->leaks && check_leaks();
        unsigned long ticket = atomic_exchange(&shared->ticket, 0);
        while (ticket == 0) // NOLINT(bugprone-infinite-loop): until it is killed
            pause();        /* the supervisor has called time */
        answer(END_CLEAN, 0, seconds);
        if (!run.together || leaked || !has_work())
            _exit(0);
        shared->first_of_worker = false;
        shared->ticket = ticket + 1;
    }
}

/* What the input under way has used. */
typedef struct {
    unsigned long ticket;
    double asleep;
    double seconds; /* on a processor or asleep, but not waiting for one: the machine may be busy */
    int samples;
    bool running;
    long megabytes;
} Usage;

static void measure(pid_t worker, double tick, Usage *usage)
{
    char path[64], text[4096] = "", state = 'R';
    snprintf(path, sizeof path, "/proc/%d/status", (int)worker);
    int fd = open(path, O_RDONLY);
    if (fd >= 0 && read(fd, text, sizeof text - 1) > 0) {
        const char *line = strstr(text, "\nState:\t"), *resident = strstr(text, "\nVmRSS:");
        state = line ? line[strlen("\nState:\t")] : state;
        usage->megabytes = resident ? strtol(resident + strlen("\nVmRSS:"), NULL, 10) / 1024 : 0;
    }
    close(fd);
    usage->running = state == 'R';
    usage->asleep += state == 'S' || state == 'T' ? tick : 0;
    clockid_t clock;
    double start = run.shared->cpu_at_start;
    if (clock_getcpuclockid(worker, &clock) == 0) {
        double busy = cpu_seconds(clock) - start;
        usage->seconds = busy > usage->asleep ? busy : usage->asleep;
    }
}

/* Has the worker print its stack, and waits until it has. */
static void take_last_sample(pid_t worker)
{
    off_t before = file_size(run.reports), last = before;
    kill(worker, SAMPLE_SIGNAL);
    for (int i = 0; __sanitizer_print_stack_trace && i < 200; i++) {
        usleep(5000);
        off_t size = file_size(run.reports);
        if (size > before + (off_t)sizeof SAMPLE && size == last)
            return;
        last = size;
    }
}

/* One look at the worker. Where it is past a limit, takes its ticket and says which. */
static End watch(pid_t worker, double tick, Usage *usage)
{
    unsigned long ticket = run.shared->ticket;
    if (ticket != usage->ticket)
        *usage = (Usage){.ticket = ticket};
    measure(worker, tick, usage);
    for (int i = 0, streams[] = {run.out, run.err}; i < 2; i++) {
        if (file_size(streams[i]) > FLOOD && ftruncate(streams[i], 0) != 0)
            die("emptying a log");
    }
    double time = usage->seconds / (run.shared->in_harness ? run.seconds : CHORE_SECONDS);
    double memory = (double)usage->megabytes / (double)run.megabytes;
    double share = time > memory ? time : memory;
    if (ticket == 0 || share < 0.5)
        return END_CLEAN;
    if (share < 1) {
        /* What several stacks have in common is the loop. A signal would cut a sleep short. */
        if (usage->running && run.shared->in_harness &&
            usage->samples <= (share - 0.5) * 2 * SAMPLES) {
            usage->samples++;
            kill(worker, SAMPLE_SIGNAL);
        }
        return END_CLEAN;
    }
    if (!atomic_compare_exchange_strong(&run.shared->ticket, &ticket, 0))
        return END_CLEAN;
    take_last_sample(worker);
    return time > memory ? END_TIMEOUT : END_OUT_OF_MEMORY;
}

static void forget_logs(void)
{
    if (ftruncate(run.out, 0) != 0 || ftruncate(run.err, 0) != 0 || ftruncate(run.reports, 0) != 0)
        die("emptying a log");
}

/* Forks one worker, and answers for the input at which it died. */
static void supervise_worker(char *program, const sigset_t *child_ended)
{
    Shared *shared = run.shared;
    shared->ticket = 1;
    shared->cpu_at_start = 0;
    shared->first_of_worker = true;
    shared->in_harness = shared->in_leak_check = false;
    pid_t worker = fork();
    if (worker < 0)
        die("fork");
    if (worker == 0)
        work(program);

    const struct timespec tick = {.tv_nsec = 5000000};
    Usage usage = {0};
    End end = END_CLEAN;
    int status = 0;
    while (waitpid(worker, &status, end == END_CLEAN ? WNOHANG : 0) == 0) {
        if (sigtimedwait(child_ended, NULL, &tick) < 0)
            end = watch(worker, (double)tick.tv_nsec / 1e9, &usage);
        if (end != END_CLEAN)
            kill(worker, SIGKILL);
    }
    kill(-worker, SIGKILL);

    if (shared->in_leak_check) {
        shared->leaks = false; /* LeakSanitizer itself failed: the input runs again without it */
        shared->leak_check_failed = true;
        forget_logs();
    } else if (end == END_OUT_OF_MEMORY && !shared->first_of_worker) {
        forget_logs(); /* earlier inputs had their share in it: this one runs again alone */
    } else if (end != END_CLEAN || shared->ticket != 0) {
        answer(end, end == END_CLEAN ? status : 0, usage.seconds);
    }
}

static int supervise(char **argv)
{
    run.seconds = (double)strtol(argv[2], NULL, 10) / 1000;
    run.megabytes = strtol(argv[3], NULL, 10);
    run.together = strchr(argv[4], 't') != NULL;
    run.keep_output = strchr(argv[4], 'o') != NULL;
    struct rlimit stack;
    if (strchr(argv[4], 's') && getrlimit(RLIMIT_STACK, &stack) == 0) {
        stack.rlim_cur *= 4;
        setrlimit(RLIMIT_STACK, &stack);
    }
    run.shared = map(sizeof *run.shared, MAP_SHARED);
    if (strchr(argv[4], 'c'))
        comparisons = map(sizeof *comparisons, MAP_SHARED);
    run.shared->leaks = strchr(argv[4], 'l') && __lsan_do_recoverable_leak_check;
    run.inputs_size = copy_to_new_file(STDIN_FILENO, &run.inputs);
    run.out = new_file();
    run.err = new_file();
    run.reports = new_file();

    fflush(NULL);
    run.answers = move_high(STDOUT_FILENO);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) != STDIN_FILENO || open("/dev/null", O_WRONLY) != STDOUT_FILENO)
        die("/dev/null");
    write_all(run.answers, READY, sizeof READY - 1);

    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    while (has_work())
        supervise_worker(argv[0], &child_ended);
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "--supervise") == 0)
        return supervise(argv);
    if (argc < 2) {
        fprintf(stderr, "usage: %s FILE...\n", argv[0]);
        return 2;
    }
    int harness_argc = 1;
    char *words[] = {argv[0], NULL}, **harness_argv = words;
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&harness_argc, &harness_argv);
    for (int i = 1; i < argc; i++) {
        int fd = open(argv[i], O_RDONLY), copy;
        if (fd < 0)
            die(argv[i]);
        off_t size = copy_to_new_file(fd, &copy); /* it may be a pipe */
        close(fd);
        run_input(copy, 0, (size_t)size);
        close(copy);
    }
    return 0;
}
