#include "parse.h"

#include <string.h>

int parse(const char *text, size_t size)
{
    char body[256];
    if (size < 2 || text[0] != 'H')
        return -1;
    size_t claimed = (unsigned char)text[1];
    memcpy(body, text + 2, claimed);
    return claimed > 0 ? body[0] & 0x7f : 0;
}
