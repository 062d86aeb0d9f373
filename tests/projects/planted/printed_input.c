#include "parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char message[64];

static int complain(const char *word, size_t length)
{
    return snprintf(message, sizeof(message), "%d%% of '%s'", (int)length, word);
}

int parse(const char *text, size_t size)
{
    char *word = memcpy(malloc(size), text, size);
    int result = size > 0 && word[0] == '?' ? complain(word, size) : 0;
    free(word);
    return result;
}
