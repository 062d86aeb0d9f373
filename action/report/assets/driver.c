/* Gives one file to a fuzz harness: reproducer INPUT SECONDS */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Aborts, so that the sanitizer prints where the time went. */
static void time_out(int signal_number)
{
    static const char message[] = "ERROR: timeout\n";
    (void)signal_number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

/* Runs an input, or each input of a sequence, from a block that ends where it does. */
static void run_input(const unsigned char *bytes, size_t size)
{
    static const char marker[] = "\377SEQUENCE\n";
    size_t at = size > sizeof marker + 2 && !memcmp(bytes, marker, sizeof marker - 1)
                    ? sizeof marker - 1
                    : 0;
    do {
        uint32_t length = (uint32_t)size;
        if (at > 0) {
            memcpy(&length, bytes + at, sizeof length);
            at += sizeof length;
        }
        length = length < size - at ? length : (uint32_t)(size - at);
        unsigned char *block = (unsigned char *)malloc(length ? length : 1);
        memcpy(block, bytes + at, length);
        LLVMFuzzerTestOneInput(length ? block : block + 1, length);
        free(block);
        at += length;
    } while (size - at >= sizeof(uint32_t));
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file || fseek(file, 0, SEEK_END) != 0) {
        fprintf(stderr, "Usage: %s INPUT SECONDS\n", argv[0]);
        return 2;
    }
    unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);
    size_t size = (size_t)ftell(file);

    uint8_t *block = malloc(size ? size : 1);
    if (!block || fseek(file, 0, SEEK_SET) != 0 || fread(block, 1, size, file) != size) {
        perror(argv[1]);
        return 2;
    }
    fclose(file);

    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    signal(SIGALRM, time_out);
    alarm(seconds);
    run_input(block, size);
    alarm(0);
    free(block);
    return 0;
}
