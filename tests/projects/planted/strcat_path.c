#include "parse.h"

#include <string.h>

int parse(const char *text, size_t size)
{
    char path[24] = "/var/";
    if (size == 0 || text[0] == '/')
        return -1;
    strcat(path, text);
    strcat(path, ".log");
    return (int)strlen(path);
}
