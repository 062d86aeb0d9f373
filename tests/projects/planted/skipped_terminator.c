#include "parse.h"

int parse(const char *text, size_t size)
{
    int letters = 0;
    for (size_t at = 0; size > 0 && text[at] != '\0'; at++) {
        if (text[at] == '\\')
            at++;
        letters++;
    }
    return letters;
}
