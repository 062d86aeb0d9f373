/*
 * An input under mutation, and the edits that all mutators are made of. An edit that would pass the
 * limit returns false and changes nothing. None allocates.
 */
#pragma once

#include <stdbool.h>

#include "mutators/mutator.h"
#include "mutators/tokens.h"

#define FM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A random element of an array. */
#define FM_PICK(mutant, array) ((array)[fm_mutant_below(mutant, FM_COUNT(array))])

typedef struct {
    size_t start;
    size_t end;
} FmSpan;

typedef struct {
    uint8_t *data;
    size_t size;
    size_t limit;
    uint64_t random;
    const FmTokenList *tokens;
    FmBytes other;           /* a second input to take from; may be empty */
    FmEngineMutation engine; /* may be NULL */
} FmMutant;

static inline size_t fm_least(size_t first, size_t second)
{
    return first < second ? first : second;
}

static inline FmSpan fm_span_at(size_t position)
{
    return (FmSpan){position, position};
}

static inline size_t fm_span_size(FmSpan span)
{
    return span.end - span.start;
}

/* From 0 to `count` - 1, or 0 for a count of 0. */
size_t fm_mutant_below(FmMutant *mutant, size_t count);
bool fm_mutant_one_in(FmMutant *mutant, size_t count);

/* From 1 to `most`, with each order of magnitude as likely as the next. */
size_t fm_mutant_length(FmMutant *mutant, size_t most);

/* A random token, or a letter where there are none. */
FmBytes fm_mutant_token(FmMutant *mutant);

/* Whether the input has `text` at `position`. */
bool fm_mutant_has(const FmMutant *mutant, size_t position, const char *text);

/* Where `text` next starts, from `position` on, or the input's size. */
size_t fm_mutant_find(const FmMutant *mutant, size_t position, const char *text);

/* The run of letters and digits around `position`, or else the one byte there. */
FmSpan fm_mutant_word(const FmMutant *mutant, size_t position);

/* Gives `span` a new size, leaving what is new in it for the caller to fill. */
bool fm_mutant_resize(FmMutant *mutant, FmSpan span, size_t size);

/* `bytes` must lie outside the input. */
bool fm_mutant_replace(FmMutant *mutant, FmSpan span, FmBytes bytes);
bool fm_mutant_put(FmMutant *mutant, FmSpan span, const char *text);
bool fm_mutant_wrap(FmMutant *mutant, FmSpan span, const char *before, const char *after);

/* Replaces `to` by what `from` holds. They may overlap. */
bool fm_mutant_copy(FmMutant *mutant, FmSpan from, FmSpan to);

/* Adds `count` more copies of `span` behind it. */
bool fm_mutant_repeat(FmMutant *mutant, FmSpan span, size_t count);

/* Mutates within `*span` with no regard to structure, and updates its end. */
bool fm_mutant_scramble(FmMutant *mutant, FmSpan *span);

uint64_t fm_integer_load(const uint8_t *at, size_t width, bool big_endian);
void fm_integer_store(uint8_t *at, size_t width, bool big_endian, uint64_t value);
