/* Mutates any bytes. The first three choose the mutator's seed and the room to grow in. */
#include <stdlib.h>
#include <string.h>

#include "mutators/mutator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4)
        return 0;
    unsigned seed = data[0] << 8 | data[1];
    size_t limit = size - 3 + (size_t)data[2] * data[2] / 64;
    FmMutator *mutator = fm_mutator_new(seed % 8 ? NULL : "regex", NULL, NULL);
    uint8_t *copy = memcpy(malloc(limit), data + 3, size - 3);
    if (fm_mutator_mix(mutator, copy, size - 3, limit, data, size, seed) > limit)
        abort();
    memcpy(copy, data + 3, size - 3);
    if (fm_mutator_inflate(copy, size - 3, limit, seed) > limit)
        abort();
    free(copy);
    fm_mutator_free(mutator);
    return 0;
}
