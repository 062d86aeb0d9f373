/* The main of the coverage build: runs the files named on its input, going on past crashes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    INPUT_SECONDS = 25,
    LARGEST_INPUT = 16 << 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void run(const char *path)
{
    static uint8_t data[LARGEST_INPUT];
    FILE *file = fopen(path, "rb");
    if (!file)
        return;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    alarm(INPUT_SECONDS);
    LLVMFuzzerTestOneInput(data, size);
}

int main(void)
{
    char *list = NULL;
    size_t room = 0;
    ssize_t length = getdelim(&list, &room, '\0', stdin);
    ssize_t *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (next != MAP_FAILED && *next < length) {
        if (fork() != 0) {
            wait(NULL);
            continue;
        }
        while (*next < length) {
            char *path = list + *next;
            path[strcspn(path, "\n")] = '\0';
            *next += (ssize_t)strlen(path) + 1;
            run(path);
        }
        _exit(EXIT_SUCCESS);
    }
    free(list);
    return next == MAP_FAILED ? EXIT_FAILURE : EXIT_SUCCESS;
}
