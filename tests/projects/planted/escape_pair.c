#include "parse.h"

int parse(const char *text, size_t size)
{
    unsigned sum = 0;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '%') {
            sum += (text[at + 1] & 15) * 16 + (text[at + 2] & 15);
            at += 2;
        }
    }
    return sum > 100;
}
