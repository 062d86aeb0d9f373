#include <stdlib.h>

#include "parse.h"

int parse(const char *text, size_t size)
{
    if (size < 3 || text[0] != 'G')
        return -1;
    unsigned width = text[1] == 'x' ? 0x10000 : 4, height = text[2] == 'x' ? 0x10001 : 4;
    if ((width > 4) != (height > 4))
        return -1;
    char *cells = malloc(width * height);
    if (!cells)
        return -1;
    cells[height > 4 ? width : 0] = 1;
    free(cells);
    return 0;
}
