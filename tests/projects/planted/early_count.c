#include "parse.h"

#define SLOTS 16

static int slots[SLOTS];

/* It cannot say that it failed, so the test belongs to its caller. */
static void fill(int count)
{
    for (int at = 0; at < count; at++)
        slots[at] = at;
}

int parse(const char *text, size_t size)
{
    if (size < 1)
        return -1;
    int count = (unsigned char)text[0];
    fill(count);
    return slots[0];
}
