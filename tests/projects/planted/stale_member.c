#include "parse.h"

#include <stdlib.h>
#include <string.h>

struct text {
    char *buffer, *mark;
};

static void grow(struct text *whole, size_t size)
{
    whole->buffer = realloc(whole->buffer, size + 1);
}

/* No rule fits: the buffer moves in another function than the one that knows of the mark. */
int parse(const char *text, size_t size)
{
    struct text whole = {calloc(4, 1)};
    whole.mark = whole.buffer;
    if (size > 3)
        grow(&whole, size);
    memcpy(whole.buffer, text, size);
    int result = *whole.mark;
    free(whole.buffer);
    return result;
}
