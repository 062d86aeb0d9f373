#include "parse.h"

struct table {
    size_t nb_bits;
    size_t nb_words;
    const short *tab_words;
};

static int look_up(const struct table *table, int index)
{
    return table->tab_words[index];
}

int parse(const char *text, size_t size)
{
    static const short words[4] = {1, 2, 3, 4};
    struct table table = {4, 4, words};
    return size > 0 ? look_up(&table, text[0] & 7) : -1;
}
