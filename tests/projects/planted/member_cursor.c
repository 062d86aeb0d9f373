#include "parse.h"

struct reader {
    const char *next;
    const char *end;
};

static int read_byte(struct reader *reader)
{
    return *reader->next++ & 0x7f;
}

int parse(const char *text, size_t size)
{
    struct reader reader;
    reader.next = text;
    reader.end = text + size;
    int sum = 0;
    for (int count = read_byte(&reader) & 7; count > 0; count--)
        sum += read_byte(&reader);
    return sum;
}
