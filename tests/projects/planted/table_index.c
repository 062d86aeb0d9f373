#include "parse.h"

#define KINDS 6

static const int weights[KINDS] = {1, 2, 4, 8, 16, 32};

int parse(const char *text, size_t size)
{
    if (size < 2 || text[0] != 'k') {
        return -1;
    }
    int kind = text[1] - '0';
    return weights[kind];
}
