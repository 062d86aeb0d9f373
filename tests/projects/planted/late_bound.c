#include "parse.h"

#include <stdlib.h>
#include <string.h>

int parse(const char *text, size_t size)
{
    char *word = memcpy(malloc(size), text, size);
    size_t length = 0;
    if (size > 0 && word[0] == '#')
        while (word[length] != ' ' && length < size)
            length++;
    free(word);
    return (int)length;
}
