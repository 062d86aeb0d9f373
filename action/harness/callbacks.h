/* Functions that a harness defines for the library to call: handlers, readers and their tables. */
#pragma once

#include "harness/draft.h"

/* Defines a function that accepts each event, and returns its name; NULL where none is safe. */
const char *fm_callbacks_handler(FmDraft *draft, const FmType *callback, const char *wish);

/* Likewise for one that hands out the input. */
const char *fm_callbacks_reader(FmDraft *draft, const FmType *callback);

/* Whether a struct is made for its function pointers, and whether one of those reads input. */
bool fm_callbacks_is_table(const FmDefinition *definition);
bool fm_callbacks_table_reads(const FmDefinition *definition);

/* Appends to `setup` the lines that fill a table, and returns its name; NULL where it cannot. */
const char *fm_callbacks_table(FmDraft *draft, const FmType *type, GPtrArray *setup);
