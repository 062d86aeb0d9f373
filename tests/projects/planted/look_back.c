#include "parse.h"

#include <stdlib.h>

static int widest;

static void note_level(const int *widths, int level)
{
    if (widths[level - 1] > widest)
        widest = widths[level - 1];
    widest += level;
}

int parse(const char *text, size_t size)
{
    int *widths = calloc(4, sizeof *widths);
    widest = 0;
    if (size > 1 && text[0] == 'l')
        note_level(widths, text[1] & 3);
    free(widths);
    return widest;
}
