/* Reads lines such as "name=bolt", "count=12" and "boxes=3". */
#ifndef INVENTORY_H
#define INVENTORY_H

#include <stddef.h>

typedef struct {
    char *name;
    int count;
    int per_box;
} inventory;

/* 0, or -1 for text that it does not understand. Either way, call inventory_clear. */
int inventory_read(inventory *stock, const char *text, size_t length);
int inventory_is_empty(const inventory *stock);
void inventory_clear(inventory *stock);

#endif
