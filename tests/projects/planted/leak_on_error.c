#include "parse.h"

#include <stdlib.h>

int parse(const char *text, size_t size)
{
    int *digits = calloc(size + 1, sizeof *digits);
    if (digits == NULL)
        return -1;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '-')
            return -2;
        if (text[at] < '0' || text[at] > '9')
            return -1;
        digits[at] = text[at] - '0';
    }
    int first = digits[0];
    free(digits);
    return first;
}
