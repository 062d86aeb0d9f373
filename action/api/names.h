/* The one table of what names suggest. It breaks ties, where nothing that was observed does. */
#pragma once

#include <stdbool.h>

typedef enum {
    FM_NAMES_LENGTH,
    FM_NAMES_NO_LENGTH,
    FM_NAMES_END,
    FM_NAMES_INPUT,
    FM_NAMES_OUTPUT,
    FM_NAMES_PATH,
    FM_NAMES_READ,
    FM_NAMES_WRITE,
    FM_NAMES_CREATE,
    FM_NAMES_DESTROY,
    FM_NAMES_SUCCESS,
    FM_NAMES_FAILURE,
} FmNamesMeaning;

/* Whether a word of `identifier`, without its C++ scopes, has that meaning. */
bool fm_names_suggest(const char *identifier, FmNamesMeaning meaning);

/* How many words two identifiers share. */
int fm_names_shared(const char *one, const char *other);

const char *fm_names_unqualified(const char *name);
