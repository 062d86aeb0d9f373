/* Planted: read_name overflows its buffer, and read_boxes divides by zero. */
#include "inventory.h"

#include <stdlib.h>
#include <string.h>

#define NAME_SIZE 16

static int read_name(inventory *stock, const char *value, size_t length)
{
    char *name = malloc(NAME_SIZE);
    if (name == NULL)
        return -1;
    memcpy(name, value, length);
    name[length] = '\0';
    free(stock->name);
    stock->name = name;
    return 0;
}

static int read_number(const char *value, size_t length)
{
    int number = 0;
    if (length == 0 || length > 6)
        return -1;
    for (size_t at = 0; at < length; at++) {
        if (value[at] < '0' || value[at] > '9')
            return -1;
        number = number * 10 + (value[at] - '0');
    }
    return number;
}

static int read_count(inventory *stock, const char *value, size_t length)
{
    int count = read_number(value, length);
    if (count < 0)
        return -1;
    stock->count = count;
    return 0;
}

static int read_boxes(inventory *stock, const char *value, size_t length)
{
    int boxes = read_number(value, length);
    if (boxes < 0)
        return -1;
    stock->per_box = stock->count / boxes;
    return 0;
}

static int read_line(inventory *stock, const char *line, size_t length)
{
    if (length >= 5 && memcmp(line, "name=", 5) == 0)
        return read_name(stock, line + 5, length - 5);
    if (length >= 6 && memcmp(line, "count=", 6) == 0)
        return read_count(stock, line + 6, length - 6);
    if (length >= 6 && memcmp(line, "boxes=", 6) == 0)
        return read_boxes(stock, line + 6, length - 6);
    return -1;
}

int inventory_read(inventory *stock, const char *text, size_t length)
{
    memset(stock, 0, sizeof *stock);
    if (length == 0)
        return -1;
    for (size_t start = 0; start < length;) {
        const char *end = memchr(text + start, '\n', length - start);
        size_t size = end ? (size_t)(end - text) - start : length - start;
        if (read_line(stock, text + start, size) != 0)
            return -1;
        start += size + 1;
    }
    return 0;
}

int inventory_is_empty(const inventory *stock)
{
    return stock->count == 0;
}

void inventory_clear(inventory *stock)
{
    free(stock->name);
}
