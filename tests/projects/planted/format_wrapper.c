#include "parse.h"

#include <stdarg.h>
#include <stdio.h>

static char last_warning[64];

static void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_warning, sizeof last_warning, format, arguments);
    va_end(arguments);
}

int parse(const char *text, size_t size)
{
    if (size > 0 && text[0] == '!') {
        warn(text + 1);
        return 1;
    }
    return 0;
}
