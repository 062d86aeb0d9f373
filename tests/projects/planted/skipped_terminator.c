#include "parse.h"

static int count_letters(const char *text)
{
    int letters = 0;
    for (int at = 0; text[at] != '\0'; at++) {
        if (text[at] == '\\')
            at++;
        letters++;
    }
    return letters;
}

int parse(const char *text, size_t size)
{
    return size > 0 ? count_letters(text) : 0;
}
