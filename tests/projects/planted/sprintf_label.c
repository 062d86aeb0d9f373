#include "parse.h"

#include <stdio.h>
#include <string.h>

int parse(const char *text, size_t size)
{
    char label[20];
    sprintf(label, "%zu:%s", size, text);
    return (int)strlen(label);
}
