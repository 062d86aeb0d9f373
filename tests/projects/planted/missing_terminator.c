#include "parse.h"

int parse(const char *text, size_t size)
{
    if (size == 0 || text[0] != '<')
        return -1;
    const char *at = text + 1;
    while (*at != '>')
        at++;
    return (int)(at - text);
}
