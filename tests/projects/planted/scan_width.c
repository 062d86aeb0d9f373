#include "parse.h"

#include <stdio.h>

int parse(const char *text, size_t size)
{
    int code;
    char path[16];
    if (sscanf(text, "%*[ ]%d %s", &code, path) != 2)
        return -1;
    return size > 0 && path[0] == '/';
}
