#include <sys/mman.h>
#include <unistd.h>
/* A file in memory that holds the input. */
static int fuzz_file(const uint8_t *data, size_t size)
{
    int file = memfd_create("input", 0);
    if (file < 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        exit(EXIT_FAILURE);
    return file;
}
