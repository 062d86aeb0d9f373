/*
 * Runs the program {{NAME}} on each input, in a folder that is emptied first. Its main is linked as
 * program_main. An input is DATA [\377OPT line] [\377API options], where each option has 8 bytes:
 * its number in the first two, and its value's in the fourth.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__})
#define OURS __attribute__((no_sanitize("coverage", "memory")))
#define WEAK __attribute__((weak))

static const struct {
    int options_at;
    const char *const *words;
} lines[] = {{{LINES}}};

static const struct {
    const char *flag;
    unsigned count;
    const char *const *values;
} options[] = {{{OPTIONS}} {NULL}};

/* A file that the program expects to be installed is sought in the stage, then in these. */
static const char *const *const data_folders = {{FOLDERS}};
static char source[4096], scratch[4096];
static const char *stage;

extern char **environ;
int program_main(int argc, char **argv, char **envp);

WEAK FILE *__real_fopen(const char *path, const char *mode);
WEAK int __real_open(const char *path, int flags, ...),
    __real_stat(const char *path, struct stat *status), __real_access(const char *path, int mode);

OURS static const char *installed(const char *path)
{
    static char found[2 * sizeof source];
    int saved = errno;
    if (!source[0] || !path || (strncmp(path, "/usr/", 5) != 0 && strncmp(path, "/etc/", 5) != 0) ||
        faccessat(AT_FDCWD, path, F_OK, 0) == 0)
        return path;
    snprintf(found, sizeof found, "%s%s", stage ? stage : "", path);
    const char *const *folder = data_folders;
    int is_missing;
    while ((is_missing = faccessat(AT_FDCWD, found, F_OK, 0)) && *folder)
        snprintf(found, sizeof found, "%s/%s%s", source, *folder++, strrchr(path, '/'));
    errno = saved;
    return is_missing ? path : found;
}

OURS FILE *__wrap_fopen(const char *path, const char *mode)
{
    return __real_fopen(*mode == 'r' && !strchr(mode, '+') ? installed(path) : path, mode);
}

OURS int __wrap_open(const char *path, int flags, ...)
{
    return __real_open((flags & O_ACCMODE) == O_RDONLY ? installed(path) : path, flags, 0600);
}

OURS int __wrap_stat(const char *path, struct stat *status)
{
    return __real_stat(installed(path), status);
}

OURS int __wrap_access(const char *path, int mode)
{
    return __real_access(installed(path), mode);
}

/* What would run a command, or wait, fails or returns at once. */
OURS int __wrap_system(const char *command)
{
    return 127 << 8;
}

OURS FILE *__wrap_popen(const char *command, const char *mode)
{
    errno = EPERM;
    return NULL;
}

OURS int __wrap_execvp(const char *file, char *const *words)
{
    _exit(EXIT_FAILURE);
}

OURS unsigned __wrap_sleep(unsigned seconds)
{
    return 0;
}

/* A sanitizer cannot live within a program's own limit on memory. */
OURS int __wrap_setrlimit(int resource, const void *limit)
{
    return 0;
}

OURS int __wrap_setrlimit64(int resource, const void *limit)
{
    return 0;
}

OURS static int remove_entry(const char *path, const struct stat *status, int kind,
                             struct FTW *place)
{
    return place->level > 0 ? remove(path) * 0 : 0;
}

OURS __attribute__((constructor)) static void find_source(void)
{
    const char *root = getenv("FUZZMEND_SOURCE");
    stage = getenv("FUZZMEND_STAGE");
    if (!realpath(root ? root : ".", source))
        source[0] = '\0';
}

static const uint8_t *input;
static size_t input_size;
static int mentions;

OURS static int write_input(const char *name)
{
    int file = openat(AT_FDCWD, name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return file >= 0 && write(file, input, input_size) == (ssize_t)input_size && close(file) == 0;
}

OURS static void enter_scratch(const uint8_t *data, size_t size)
{
    snprintf(scratch, sizeof scratch, "%s/fuzzmend-%d-%d",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", (int)getuid(), (int)getppid());
    struct stat status;
    if ((mkdir(scratch, 0700) != 0 &&
         (lstat(scratch, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid())) ||
        chdir(scratch) != 0)
        abort();
    nftw(".", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    input = data;
    input_size = size;
    mentions = 0;
    if (!write_input("{{INPUT}}") || !freopen("{{INPUT}}", "rb", stdin))
        abort();
}

/* An engine may define this, to try what the program writes as input. */
WEAK int fuzz_output(const void *data, size_t size, int continues);
WEAK extern const int fuzz_is_replay;
static int printed = -1;

OURS static void give_file(int file)
{
    static char content[16384];
    ssize_t size = pread(file, content, sizeof content, 0);
    if (size > 0 && (size_t)size != input_size)
        fuzz_output(content, (size_t)size, 0);
    close(file);
}

OURS static int give_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    if (S_ISREG(status->st_mode))
        give_file(openat(AT_FDCWD, path, O_RDONLY));
    return 0;
}

OURS static void give_output(void)
{
    if (printed < 0)
        return;
    fflush(NULL);
    nftw(scratch, give_entry, 8, FTW_PHYS);
    give_file(printed);
    printed = -1;
}

OURS static char *word_of(const char *start, const char *end)
{
    char *word = NULL;
    /* The program may write to its second file while it still reads the first. */
    if (strcmp(start, "@@") == 0 && mentions++ > 0 && write_input("second-{{INPUT}}"))
        start = "second-@@";
    if (asprintf(&word, "%s%s", start, end) < 0)
        abort();
    char *mark = strstr(word, "@@") ? strstr(word, "@@") : strstr(word, "@OUT"), *filled = word;
    if (mark &&
        asprintf(&filled, "%.*s%s%s", (int)(mark - word), word,
                 mark[1] == '@' ? "{{INPUT}}" : "output", mark + (mark[1] == '@' ? 2 : 4)) < 0)
        abort();
    /* With an ending, the input gets that name too. */
    if (mark && strncmp(mark, "@@.", 3) == 0)
        (void)!link("{{INPUT}}", filled + (mark - word));
    return filled;
}

OURS static const uint8_t *cut_at(const uint8_t *data, size_t *size, const char *marker,
                                  size_t *length)
{
    const uint8_t *at = *size ? memmem(data, *size, marker, 4) : NULL;
    *length = at ? *size - (size_t)(at - data) - 4 : 0;
    *size -= at ? *length + 4 : 0;
    return at ? at + 4 : NULL;
}

OURS static int add_options(char **argv, int argc, const uint8_t *calls, size_t length)
{
    unsigned count = sizeof options / sizeof *options - 1, slots = 1;
    while (slots < count)
        slots *= 2;
    for (size_t at = 0; count > 0 && at + 8 <= length && at < 4 * 8; at += 8) {
        unsigned index = (unsigned)(calls[at] | calls[at + 1] << 8) % slots % count;
        const char *flag = options[index].flag;
        const char *value = options[index].count
                                ? options[index].values[calls[at + 3] % options[index].count]
                                : NULL;
        int is_joined = value && flag[strlen(flag) - 1] == '=';
        argv[argc++] = word_of(flag, is_joined ? value : "");
        if (value && !is_joined)
            argv[argc++] = word_of(value, "");
    }
    return argc;
}

OURS int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *argv[128];
    size_t calls_length, choice_length;
    const uint8_t *calls = cut_at(data, &size, "\377API", &calls_length),
                  *choice = cut_at(data, &size, "\377OPT", &choice_length);
    size_t line = (choice_length ? *choice : 0) % (sizeof lines / sizeof *lines);
    enter_scratch(data, size);
    if (fuzz_output && fuzz_output(NULL, 0, 0) && (printed = memfd_create("output", 0)) >= 0) {
        dup2(printed, STDOUT_FILENO);
        atexit(give_output);
    }

    int argc = 0;
    argv[argc++] = word_of("{{NAME}}", "");
    for (int i = 0; argc < 100; i++) {
        if (i == lines[line].options_at)
            argc = add_options(argv, argc, calls, calls_length);
        if (!lines[line].words[i])
            break;
        argv[argc++] = word_of(lines[line].words[i], "");
    }
    argv[argc] = NULL;
    int status = program_main(argc, argv, environ);
    give_output();
    if (&fuzz_is_replay && status != 0)
        exit(status);
    return 0;
}
