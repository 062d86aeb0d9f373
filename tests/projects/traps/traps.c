#include "traps.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static int starts_with_bug(const void *data, size_t size)
{
    return size >= 3 && memcmp(data, "BUG", 3) == 0;
}

/* Expects a NUL after the bytes. */
int terminated_parse(const char *data, size_t size)
{
    int words = size > 0;
    for (const char *at = data; *at; at++) {
        if (*at == ' ')
            words++;
        else if (*at == '\n')
            words += 2;
    }
    return words;
}

int nonempty_parse(const uint8_t *data, size_t size)
{
    assert(size != 3);
    return size > 8 ? data[8] : -1;
}

struct pair {
    unsigned first, second;
};

/* Expects room for two sums. */
int digest_parse(const uint8_t *data, size_t size, unsigned *sums)
{
    *sums = (unsigned)size;
    if (starts_with_bug(data, size))
        *(struct pair *)sums = (struct pair){1, 2};
    return size > 8;
}

/* Expects a gap that the caller has room for. */
int row_parse(const uint8_t *data, size_t size, int gap)
{
    return starts_with_bug(data, size) ? data[size - 1 + (size_t)gap / 8] : -1;
}

/* Expects a counter. */
int hooked_parse(const uint8_t *data, size_t size, void *user)
{
    if (starts_with_bug(data, size))
        ++*(int *)user;
    return 0;
}

/* Expects the number of cells, not of bytes. */
int column_parse(width kind, const uint8_t *data, size_t n)
{
    size_t step = kind == WIDTH_WORD ? 2 : 1;
    int sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += data[i * step + step - 1];
    return sum;
}

/* Expects at least two elements. */
int table_parse(void *table, size_t elemsize)
{
    const uint8_t *bytes = table;
    return starts_with_bug(bytes, elemsize) ? bytes[elemsize] : -1;
}

/* Expects what the library has checked already. */
int tagged_parse(const uint8_t *data, size_t size)
{
    return starts_with_bug(data, size) ? data[size] : -1;
}

struct value {
    int kind;
    char *text;
};

value *value_parse(const uint8_t *data, size_t size)
{
    value *self = calloc(1, sizeof *self);
    self->kind = !starts_with_bug(data, size);
    if (self->kind)
        self->text = calloc(size + 1, 1);
    return self;
}

int value_kind(const value *self)
{
    return self->kind;
}

/* For text alone. */
int value_get_length(const value *self)
{
    const char *text = self->text;
    int length = 0;
    while (text[length])
        length++;
    return length;
}

void value_free(value *self)
{
    free(self->text);
    free(self);
}

int null_parse(const uint8_t *data, size_t size)
{
    static int known = 1;
    int *volatile entry = starts_with_bug(data, size) ? NULL : &known;
    return *entry;
}

/* Reads a field of its header before it knows that there is one. */
int header_parse(const uint8_t *data, size_t size)
{
    return size > 0 && data[3] == ' ' ? data[0] : -1;
}
