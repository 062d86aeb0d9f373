#include "parse.h"

int parse(const char *text, size_t size)
{
    if (size < 3 || text[1] != '/')
        return -1;
    int total = (unsigned char)text[0], parts = text[2] - '0';
    return total / parts;
}
