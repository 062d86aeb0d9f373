#include "parse.h"

#include <stdlib.h>
#include <string.h>

static char *duplicate(const char *text)
{
    char *copy = malloc(strlen(text));
    if (copy != NULL)
        strcpy(copy, text);
    return copy;
}

int parse(const char *text, size_t size)
{
    if (size < 2 || text[0] != '$')
        return -1;
    char *name = duplicate(text);
    int found = name != NULL && strcmp(name, "$home") == 0;
    free(name);
    return found;
}
