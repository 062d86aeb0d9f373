/* Starts one program, watches what it uses, and makes sure that nothing outlives it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/init/protocol.h"

#define MIB (1L << 20)
#define MOST_PROCESSES 1024
#define WATCH_MILLISECONDS 250
#define SPARE_DISK (2048 * MIB)

typedef struct {
    int count;
    long resident_bytes;
} Usage;

/* The parent of a process, or 0 where it is gone. */
static pid_t read_process(pid_t pid, long *resident_pages)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY);
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    /* The fields follow the program's name, which may hold anything. */
    const char *field = strrchr(text, ')');
    pid_t parent = 0;
    for (int index = 3; field && (field = strchr(field + 1, ' ')); index++) {
        if (index == 4)
            parent = (pid_t)strtol(field, NULL, 10);
        else if (index == 24)
            *resident_pages = strtol(field, NULL, 10);
    }
    return parent;
}

/* Sends `signal_number`, which may be 0, to each descendant, and adds up what they use. */
static Usage visit_descendants(int signal_number)
{
    Usage usage = {0, 0};
    pid_t self = getpid();
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        long pages = 0, ignored;
        pid_t ancestor = pid > 0 ? read_process(pid, &pages) : 0;
        while (ancestor > 1 && ancestor != self)
            ancestor = read_process(ancestor, &ignored);
        if (ancestor == self) {
            kill(pid, signal_number);
            usage.count++;
            usage.resident_bytes += pages * sysconf(_SC_PAGESIZE);
        }
    }
    if (processes)
        closedir(processes);
    return usage;
}

static void end_descendants(pid_t program, bool running)
{
    /* Outside a namespace, shared memory goes only if its owner gets the time to remove it. */
    if (getpid() != 1 && running && kill(program, SIGTERM) == 0) {
        for (int i = 0; i < 30 && waitpid(program, NULL, WNOHANG) == 0; i++)
            usleep(10000);
    }
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        if (getpid() == 1)
            kill(-1, SIGKILL);
        else
            visit_descendants(SIGKILL);
        waitpid(-1, NULL, 0);
    }
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    if (resource != RLIMIT_STACK)
        limit.rlim_max = limit.rlim_cur;
    setrlimit(resource, &limit);
}

static _Noreturn void become_program(char **words, long file_mb, const sigset_t *blocked)
{
    sigprocmask(SIG_UNBLOCK, blocked, NULL);
    close(FM_INIT_CONTROL);
    setpgid(0, 0);
    /* Older sanitizers cannot start under wide randomisation, and crashes should repeat. */
    personality(ADDR_NO_RANDOMIZE);
    set_limit(RLIMIT_CORE, 1); /* unlike 0, this also stops a piped core_pattern */
    set_limit(RLIMIT_FSIZE, file_mb * MIB);
    set_limit(RLIMIT_STACK, 8 * MIB);

    const char *folder = *words++;
    clearenv();
    for (; strcmp(*words, "--") != 0; words++)
        putenv(*words);
    if (chdir(folder) != 0) {
        fprintf(stderr, "cannot enter %s: %s\n", folder, strerror(errno));
        _exit(126);
    }
    execvp(words[1], words + 1);
    fprintf(stderr, "cannot run %s: %s\n", words[1], strerror(errno));
    _exit(127);
}

static bool reap(int signals, pid_t program, int *wait_status)
{
    struct signalfd_siginfo ignored;
    if (read(signals, &ignored, sizeof ignored) < 0)
        return false;
    for (pid_t pid; (pid = waitpid(-1, wait_status, WNOHANG)) > 0;) {
        if (pid == program)
            return true;
    }
    return false;
}

static long free_bytes(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (long)(disk.f_bavail * disk.f_frsize) : 0;
}

static bool was_ended(const FmInitResult *result)
{
    return result->was_killed || result->was_too_large || result->filled_disk;
}

static FmInitResult watch(pid_t program, int signals, long memory_mb, const char *disk)
{
    FmInitResult result = {0};
    /* The state may be on the same disk, and must still be saved. */
    long half = free_bytes(disk) / 2;
    long spare = half < SPARE_DISK ? half : SPARE_DISK;
    struct pollfd events[] = {{signals, POLLIN}, {FM_INIT_CONTROL, POLLIN}};
    for (unsigned wakes = 1; !was_ended(&result); wakes++) {
        int ready = poll(events, 2, WATCH_MILLISECONDS);
        if (events[0].revents && reap(signals, program, &result.wait_status))
            break;
        unsigned char number;
        if (events[1].revents && read(FM_INIT_CONTROL, &number, 1) == 1)
            kill(program, number);
        else if (events[1].revents)
            result.was_killed = true;
        /* A stream of dying orphans must not keep us from looking. */
        if (ready == 0 || wakes % 256 == 0) {
            Usage usage = visit_descendants(0);
            result.was_too_large =
                usage.count > MOST_PROCESSES || usage.resident_bytes > memory_mb * MIB;
            result.filled_disk = free_bytes(disk) < spare;
        }
    }
    return result;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char **words)
{
    if (count < 7)
        return 2;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_DUMPABLE, 0); /* the program may neither trace us nor take our socket */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    int signals = signalfd(-1, &blocked, SFD_CLOEXEC);

    pid_t program = fork();
    if (program < 0) {
        perror("fork");
        return 1;
    }
    if (program == 0)
        become_program(words + 4, strtol(words[2], NULL, 10), &blocked);

    FmInitResult result = watch(program, signals, strtol(words[1], NULL, 10), words[3]);
    end_descendants(program, was_ended(&result));
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    result.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    return send(FM_INIT_CONTROL, &result, sizeof result, MSG_NOSIGNAL) == sizeof result ? 0 : 1;
}
