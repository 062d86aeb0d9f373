/* The trailer of a generated harness's input: "\377OPT" and its options, "\377API" and its calls.
 */
#pragma once

#include "mutators/mutant.h"

#define FM_CALLS_LONGEST_TRAILER 512

typedef struct {
    uint8_t bytes[FM_CALLS_LONGEST_TRAILER];
    size_t size;
} FmCallsTrailer;

/* Moves the trailer out of the input. It is empty where there is none, or a longer one. */
void fm_calls_detach(FmMutant *mutant, FmCallsTrailer *trailer);
void fm_calls_attach(FmMutant *mutant, const FmCallsTrailer *trailer);

/*
 * Inserts, removes, swaps or changes whole calls, or changes an option. Calls that it inserts come
 * from `other` in their order, as often as not: the corpus starts with the orders of the tests.
 */
void fm_calls_mutate(FmMutant *mutant, FmCallsTrailer *trailer, const FmCallsTrailer *other);
