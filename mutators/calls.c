#include "mutators/calls.h"

#include <string.h>

#define OPTIONS "\377OPT"
#define CALLS "\377API"

enum {
    MARKER = 4,
    CALL = 8,
    POINT = 2, /* the place in a call of its point, after which come its arguments */
    MOST_CALLS = 16,
    MOST_OPTIONS = 128
};

typedef struct {
    uint8_t options[MOST_OPTIONS];
    size_t option_count;
    uint8_t calls[MOST_CALLS][CALL];
    size_t call_count;
    bool names_calls;
} Parts;

void fm_calls_detach(FmMutant *mutant, FmCallsTrailer *trailer)
{
    size_t from = mutant->size - fm_least(mutant->size, FM_CALLS_LONGEST_TRAILER);
    size_t start =
        fm_least(fm_mutant_find(mutant, from, OPTIONS), fm_mutant_find(mutant, from, CALLS));
    trailer->size = mutant->size - start;
    memcpy(trailer->bytes, mutant->data + start, trailer->size);
    mutant->size = start;
}

void fm_calls_attach(FmMutant *mutant, const FmCallsTrailer *trailer)
{
    if (trailer->size > mutant->limit)
        return;
    mutant->size = fm_least(mutant->size, mutant->limit - trailer->size);
    memcpy(mutant->data + mutant->size, trailer->bytes, trailer->size);
    mutant->size += trailer->size;
}

static Parts split(const FmCallsTrailer *trailer)
{
    Parts parts = {0};
    FmMutant view = {(uint8_t *)trailer->bytes, trailer->size};
    size_t calls = fm_mutant_find(&view, 0, CALLS);
    parts.names_calls = calls < trailer->size;
    if (parts.names_calls) {
        parts.call_count = fm_least((trailer->size - calls - MARKER) / CALL, MOST_CALLS);
        memcpy(parts.calls, trailer->bytes + calls + MARKER, parts.call_count * CALL);
    }
    if (calls >= MARKER && fm_mutant_has(&view, 0, OPTIONS)) {
        parts.option_count = fm_least(calls - MARKER, MOST_OPTIONS);
        memcpy(parts.options, trailer->bytes + MARKER, parts.option_count);
    }
    return parts;
}

static void append(FmCallsTrailer *trailer, const void *bytes, size_t size)
{
    memcpy(trailer->bytes + trailer->size, bytes, size);
    trailer->size += size;
}

static uint8_t random_byte(FmMutant *mutant)
{
    return (uint8_t)fm_mutant_below(mutant, fm_mutant_one_in(mutant, 2)   ? 8
                                            : fm_mutant_one_in(mutant, 2) ? 128
                                                                          : 256);
}

static void insert(FmMutant *mutant, Parts *parts, const Parts *other)
{
    size_t at = fm_mutant_one_in(mutant, 2) ? parts->call_count
                                            : fm_mutant_below(mutant, parts->call_count + 1);
    bool copies = other->call_count > 0 && fm_mutant_one_in(mutant, 2);
    size_t from = fm_mutant_below(mutant, other->call_count);
    size_t count = fm_least(copies ? fm_mutant_length(mutant, other->call_count - from) : 1,
                            MOST_CALLS - parts->call_count);
    if (count == 0)
        return;
    memmove(parts->calls + at + count, parts->calls + at, (parts->call_count - at) * CALL);
    memcpy(parts->calls + at, other->calls + from, count * CALL);
    for (size_t i = 0; !copies && i < CALL; i++)
        parts->calls[at][i] = i < POINT                     ? (uint8_t)fm_mutant_below(mutant, 256)
                              : fm_mutant_one_in(mutant, 3) ? random_byte(mutant)
                                                            : 0;
    parts->call_count += count;
    parts->names_calls = true;
}

static void change(FmMutant *mutant, Parts *parts, const Parts *other)
{
    size_t one = fm_mutant_below(mutant, parts->call_count),
           two = fm_mutant_below(mutant, parts->call_count);
    size_t roll = fm_mutant_below(mutant, parts->call_count ? 10 : 6);
    uint8_t call[CALL];
    if (roll < 2 || !(parts->names_calls || other->names_calls)) {
        size_t known =
            parts->option_count > other->option_count ? parts->option_count : other->option_count;
        size_t at = fm_mutant_below(mutant, fm_least(known + 2, MOST_OPTIONS));
        parts->options[at] = random_byte(mutant);
        parts->option_count = at < parts->option_count ? parts->option_count : at + 1;
    } else if (roll < 6) {
        insert(mutant, parts, other);
    } else if (roll < 8) {
        parts->calls[one][POINT + fm_mutant_below(mutant, CALL - POINT)] = random_byte(mutant);
    } else if (roll == 8) {
        memmove(parts->calls + one, parts->calls + one + 1, (--parts->call_count - one) * CALL);
    } else {
        memcpy(call, parts->calls[one], CALL);
        memmove(parts->calls[one], parts->calls[two], CALL);
        memcpy(parts->calls[two], call, CALL);
    }
}

void fm_calls_mutate(FmMutant *mutant, FmCallsTrailer *trailer, const FmCallsTrailer *other)
{
    Parts parts = split(trailer), more = split(other);
    for (size_t left = fm_mutant_length(mutant, 3); left > 0; left--)
        change(mutant, &parts, &more);
    trailer->size = 0;
    if (parts.option_count > 0) {
        append(trailer, OPTIONS, MARKER);
        append(trailer, parts.options, parts.option_count);
    }
    if (parts.names_calls) {
        append(trailer, CALLS, MARKER);
        append(trailer, parts.calls, parts.call_count * CALL);
    }
}
