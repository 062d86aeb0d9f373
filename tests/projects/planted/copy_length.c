#include "parse.h"

#include <stdlib.h>
#include <string.h>

int parse(const char *text, size_t size)
{
    int status = -1;
    char *payload = malloc(32);
    size_t length;

    if (!payload || size < 1)
        goto done;
    length = (unsigned char)text[0];
    if (length > size - 1)
        goto done;
    memcpy(payload, text + 1, length);
    payload[length] = '\0';
    status = (int)strlen(payload);
done:
    free(payload);
    return status;
}
