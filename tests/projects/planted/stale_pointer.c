#include "parse.h"

#include <stdlib.h>
#include <string.h>

/* No rule fits: `first` has to be computed again after the buffer has moved. */
int parse(const char *text, size_t size)
{
    char *buffer = calloc(4, 1), *first = buffer;
    if (size > 3)
        buffer = realloc(buffer, size + 1);
    memcpy(buffer, text, size);
    int result = *first;
    free(buffer);
    return result;
}
