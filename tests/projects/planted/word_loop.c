#include "parse.h"

#include <string.h>

int parse(const char *text, size_t size)
{
    char word[10];
    size_t length = 0;
    for (size_t at = 0; at < size && text[at] != ' '; at++)
        word[length++] = text[at];
    word[length] = '\0';
    return (int)strlen(word);
}
