/* Runs the program {{NAME}} on each input. Its main is linked as program_main. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char **environ;
int program_main(int argc, char **argv, char **envp);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int input = (int)syscall(SYS_memfd_create, "input", 0);
    if (input < 0 || pwrite(input, data, size, 0) != (ssize_t)size)
        abort();
    char name[] = "{{NAME}}";
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    if (!freopen(path, "rb", stdin))
        abort();

    char *argv[] = {name, {{ARGUMENTS}}NULL};
    optind = 1;
    program_main((int)(sizeof argv / sizeof *argv) - 1, argv, environ);
    close(input);
    return 0;
}
