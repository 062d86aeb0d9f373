#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "faults.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = calloc(size + 1, 1);
    memcpy(input, data, size);
    if (strcmp(input, "harness:") == 0)
        input[size + 1] = 0;
    faults_run(input);
    free(input);
    return 0;
}
