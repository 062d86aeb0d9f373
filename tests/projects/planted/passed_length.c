#include "parse.h"

struct entry {
    unsigned char name_size;
    char name[16];
};

static int sum_of(const char *bytes, int count)
{
    int sum = 0;
    while (count-- > 0)
        sum += *bytes++;
    return sum;
}

int parse(const char *text, size_t size)
{
    struct entry entry = {0};
    if (size < 2 || text[0] != 'n')
        return -1;
    entry.name_size = (unsigned char)text[1];
    return sum_of(entry.name, entry.name_size);
}
