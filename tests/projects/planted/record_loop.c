#include "parse.h"

#include <stdlib.h>
#include <string.h>

static char record[16];

static int take(const char *text, size_t size)
{
    return size < 2 ? -1 : (memcpy(record, text, 2), 0);
}

/* Returns 1 once it has met the last record. */
int parse(const char *text, size_t size)
{
    for (size_t length; size > 0; text += 2, size -= 2) {
        char *copy;
        if (take(text, size) < 0)
            return 0;
        if (record[0] == 'e')
            return 1;
        if (record[0] != 't')
            goto next;
        length = (unsigned char)record[1];
        copy = malloc(length);
        memcpy(copy, record + 2, length);
        record[15] = length ? copy[0] : 0;
        free(copy);
    next:
        record[0] = 0;
    }
    return 0;
}
