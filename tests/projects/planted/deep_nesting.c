#include "parse.h"

static int skip_value(const char **at)
{
    if (**at == '\0')
        return -1;
    if (*(*at)++ != '[')
        return 0;
    if (skip_value(at) < 0 || **at != ']')
        return -1;
    ++*at;
    return 0;
}

int parse(const char *text, size_t size)
{
    (void)size;
    return skip_value(&text);
}
