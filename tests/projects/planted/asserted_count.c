#include "parse.h"

#include <assert.h>
#include <stdlib.h>

int parse(const char *text, size_t size)
{
    if (size < 2 || text[0] != 'n')
        return -1;
    int count = atoi(text + 1);
    assert(count >= 0 && count <= 7);
    return count;
}
