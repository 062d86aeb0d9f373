#include "parse.h"

#include <stdlib.h>
#include <string.h>

#define NOTE_SUCCESS 0
#define NOTE_NO_MEMORY 1
#define NOTE_BAD_STRING 2

static int keep(const char *text, size_t size)
{
    char note[8];
    char *copy = malloc(sizeof(note));
    if (!copy)
        return NOTE_NO_MEMORY;
    memcpy(note, text, size);
    memcpy(copy, note, sizeof(note));
    free(copy);
    return NOTE_SUCCESS;
}

int parse(const char *text, size_t size)
{
    if (size == 0 || text[0] != 'k')
        return NOTE_BAD_STRING;
    return keep(text, size);
}
