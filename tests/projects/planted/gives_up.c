#include "parse.h"

#include <setjmp.h>
#include <stdio.h>

static jmp_buf way_out;
static char marks[8];

static void complain(const char *words)
{
    fputs(words, stderr);
    longjmp(way_out, 1);
}

static void mark(unsigned place)
{
    marks[place] = 1;
}

static void expect_digit(int letter)
{
    if (letter < '0' || letter > '9')
        complain("no digit\n");
}

int parse(const char *text, size_t size)
{
    if (size < 2 || setjmp(way_out))
        return -1;
    expect_digit(text[1]);
    if (text[0] == 'm')
        mark((unsigned)(text[1] - '0'));
    return marks[0];
}
