#include "parse.h"

#include <stdlib.h>

int parse(const char *text, size_t size)
{
    if (size < 3 || text[0] != 's')
        return -1;
    int *values = calloc(size, sizeof *values);
    if (values == NULL)
        return -1;
    size_t count = text[1] == '+' ? size : 1;
    for (size_t at = 0; at <= count; at++)
        values[at] = text[at];
    int first = values[0];
    free(values);
    return first;
}
