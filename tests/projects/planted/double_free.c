#include "parse.h"

#include <stdlib.h>
#include <string.h>

struct message {
    char *body;
};

static int decode(struct message *message, const char *text)
{
    message->body = strdup(text);
    if (strchr(text, '#') != NULL) {
        free(message->body);
        return -1;
    }
    return 0;
}

int parse(const char *text, size_t size)
{
    struct message message = {NULL};
    int status = size > 0 ? decode(&message, text) : -1;
    free(message.body);
    return status;
}
