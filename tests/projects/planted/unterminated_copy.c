#include "parse.h"

#include <string.h>

int parse(const char *text, size_t size)
{
    char key[12];
    strncpy(key, text, sizeof(key));
    return strlen(key) == size;
}
