/* Finds which public headers compile together, and reads what they declare. */
#pragma once

#include "source/reader/facts.h"

typedef struct {
    FmApi *api;
    GPtrArray *bodies;     /* the FmBody of each of api->functions */
    GHashTable *fields;    /* the FmSlot of each field, by its FmParameter */
    GHashTable *constants; /* the names of public macros, enumerators and variables */
} FmHeaders;

/* `lock` guards `facts`. */
FmHeaders *fm_headers_read(FmFacts *facts, GMutex *lock);
