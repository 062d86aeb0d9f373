/* Turns addresses into frames with llvm-symbolizer: many at a time, and each only once. */
#pragma once

#include "record/crash.h"
#include "sandbox/target.h"

typedef struct FmSymbols FmSymbols;

/* Borrows `target`. For one thread at a time. */
FmSymbols *fm_symbols_new(const FmTarget *target);
void fm_symbols_free(FmSymbols *symbols);

/* Notes `addresses` (as in fault.h) for the next fm_symbols_load, unless they are known. */
void fm_symbols_want(FmSymbols *symbols, const GPtrArray *addresses);

/* FM_ERROR_TIMEOUT where the deadline came first. */
bool fm_symbols_load(FmSymbols *symbols, FmDeadline deadline, GError **error);

/* After that: false where some of `addresses` are in the target, which could not be read. */
bool fm_symbols_know(const FmSymbols *symbols, const GPtrArray *addresses);

/* The FmFrame of a loaded address, innermost first: several where functions were inlined. */
const GPtrArray *fm_symbols_frames(const FmSymbols *symbols, const char *address);

/* Appends copies of the frames of `addresses` to `stack`, up to the harness's entry. */
void fm_symbols_add_stack(const FmSymbols *symbols, const GPtrArray *addresses, GPtrArray *stack);

/* Whether nothing that called this frame is of interest. */
bool fm_symbols_is_entry(const FmFrame *frame);
