/* Finds which public headers compile together, and reads what they declare. */
#pragma once

#include "api/reader/facts.h"

typedef struct {
    FmApi *api;
    GPtrArray *bodies;     /* the FmBodyFacts of each of api->functions */
    GHashTable *fields;    /* the FmSlotFacts of each field, by its FmParameter */
    GHashTable *constants; /* the names of public macros, enumerators and variables */
    GHashTable *roots;     /* each file that they include to the public header that brings it in */
} FmHeaders;

/* `lock` guards `facts`. */
FmHeaders *fm_headers_read(FmFacts *facts, GMutex *lock);
