#include "parse.h"

#include <stdlib.h>
#include <string.h>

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
