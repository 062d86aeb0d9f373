#include "parse.h"

#include <stdlib.h>
#include <string.h>

int parse(const char *text, size_t size)
{
    if (size == 0 || text[0] != '@')
        return -1;
    char *line = strdup(text);
    if (line == NULL)
        return -1;
    char *separator = strchr(line, '=');
    *separator = '\0';
    int length = (int)strlen(line);
    free(line);
    return length;
}
