#include "mutators/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutators/mutator.h"

static char *read_text(const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *text = NULL;
    size_t room = 0;
    if (getdelim(&text, &room, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

static FmBytes decode_in_place(char *text)
{
    uint8_t *bytes = (uint8_t *)text;
    size_t size = 0;
    for (const char *at = text; *at && *at != '"'; size++) {
        if (at[0] == '\\' && at[1] == 'x' && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3])) {
            bytes[size] = strtoul((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 4;
        } else {
            bytes[size] = *at++;
        }
    }
    return (FmBytes){bytes, size};
}

FmTokenList fm_token_list_read(const char *path)
{
    FmTokenList tokens = {.format = "", .storage = read_text(path)};
    size_t lines = 1;
    for (const char *at = tokens.storage; at && *at; at++)
        lines += *at == '\n';
    tokens.items = calloc(lines, sizeof *tokens.items);

    char *rest = tokens.items ? tokens.storage : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, FM_MUTATOR_FORMAT_LINE, strlen(FM_MUTATOR_FORMAT_LINE)) == 0)
            tokens.format = line + strlen(FM_MUTATOR_FORMAT_LINE);
        else if (line[0] == '"' && line[1] && line[1] != '"')
            tokens.items[tokens.count++] = decode_in_place(line + 1);
    }
    return tokens;
}

void fm_token_list_clear(FmTokenList *tokens)
{
    free(tokens->items);
    free(tokens->storage);
}
