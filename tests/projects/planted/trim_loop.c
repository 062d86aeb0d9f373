#include "parse.h"

int parse(const char *text, size_t size)
{
    size_t length = size;
    if (size == 0)
        return -1;
    while (text[length - 1] == ' ')
        length--;
    return (int)length;
}
