/* The dictionary, as the mutators hold it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} FmBytes;

typedef struct {
    FmBytes *items;
    size_t count;
    const char *format; /* never NULL */
    char *storage;
} FmTokenList;

/* Reads what fm_dictionary_print wrote. No path, or a file that cannot be read, gives no tokens. */
FmTokenList fm_token_list_read(const char *path);
void fm_token_list_clear(FmTokenList *tokens);
