#include <string.h>

#include "parse.h"

int parse(const char *text, size_t size)
{
    char host[8], port[8];
    const char *end = strchr(text, ':');
    if (!end)
        return -1;
    if (size > 0 && *text == '[') {
        memcpy(host, text, end - text);
        host[end - text] = '\0';
        return (int)strlen(host);
    }
    memcpy(port, text, end - text);
    port[end - text] = '\0';
    return (int)strlen(port);
}
