#include "mutators/mutant.h"

#include <ctype.h>
#include <string.h>

#define SCRAMBLE_WINDOW 512
#define SCRAMBLE_ROOM 64

/* SplitMix64, which needs no warming up after a new seed. */
size_t fm_mutant_below(FmMutant *mutant, size_t count)
{
    uint64_t mixed = mutant->random += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (mixed >> 32) * (uint32_t)count >> 32;
}

bool fm_mutant_one_in(FmMutant *mutant, size_t count)
{
    return fm_mutant_below(mutant, count) == 0;
}

size_t fm_mutant_length(FmMutant *mutant, size_t most)
{
    size_t bits = 64 - __builtin_clzll(most | 1);
    return 1 + fm_mutant_below(mutant, fm_least(most, (size_t)2 << fm_mutant_below(mutant, bits)));
}

FmBytes fm_mutant_token(FmMutant *mutant)
{
    if (mutant->tokens->count == 0)
        return (FmBytes){(const uint8_t *)"a", 1};
    return mutant->tokens->items[fm_mutant_below(mutant, mutant->tokens->count)];
}

bool fm_mutant_has(const FmMutant *mutant, size_t position, const char *text)
{
    for (; *text; text++, position++)
        if (position >= mutant->size || mutant->data[position] != (uint8_t)*text)
            return false;
    return true;
}

size_t fm_mutant_find(const FmMutant *mutant, size_t position, const char *text)
{
    while (position < mutant->size && !fm_mutant_has(mutant, position, text))
        position++;
    return fm_least(position, mutant->size);
}

FmSpan fm_mutant_word(const FmMutant *mutant, size_t position)
{
    FmSpan word = {position, fm_least(position + 1, mutant->size)};
    if (position == mutant->size || !isalnum(mutant->data[position]))
        return word;
    while (word.start > 0 && isalnum(mutant->data[word.start - 1]))
        word.start--;
    while (word.end < mutant->size && isalnum(mutant->data[word.end]))
        word.end++;
    return word;
}

bool fm_mutant_resize(FmMutant *mutant, FmSpan span, size_t size)
{
    size_t kept = mutant->size - fm_span_size(span);
    if (size > mutant->limit - kept)
        return false;
    memmove(mutant->data + span.start + size, mutant->data + span.end, mutant->size - span.end);
    mutant->size = kept + size;
    return true;
}

bool fm_mutant_replace(FmMutant *mutant, FmSpan span, FmBytes bytes)
{
    if (!fm_mutant_resize(mutant, span, bytes.size))
        return false;
    memcpy(mutant->data + span.start, bytes.data, bytes.size);
    return true;
}

bool fm_mutant_put(FmMutant *mutant, FmSpan span, const char *text)
{
    return fm_mutant_replace(mutant, span, (FmBytes){(const uint8_t *)text, strlen(text)});
}

bool fm_mutant_wrap(FmMutant *mutant, FmSpan span, const char *before, const char *after)
{
    return strlen(before) + strlen(after) <= mutant->limit - mutant->size &&
           fm_mutant_put(mutant, fm_span_at(span.end), after) &&
           fm_mutant_put(mutant, fm_span_at(span.start), before);
}

bool fm_mutant_copy(FmMutant *mutant, FmSpan from, FmSpan to)
{
    size_t size = fm_span_size(from);
    if (!fm_mutant_resize(mutant, fm_span_at(to.end), size))
        return false;
    /* The gap just made may have split the source in two. */
    size_t ahead = from.start < to.end ? fm_least(size, to.end - from.start) : 0;
    memcpy(mutant->data + to.end, mutant->data + from.start, ahead);
    memcpy(mutant->data + to.end + ahead, mutant->data + from.start + ahead + size, size - ahead);
    return fm_mutant_resize(mutant, to, 0);
}

bool fm_mutant_repeat(FmMutant *mutant, FmSpan span, size_t count)
{
    size_t size = fm_span_size(span);
    if (size == 0 || count == 0 || !fm_mutant_resize(mutant, fm_span_at(span.end), size * count))
        return false;
    for (size_t done = size, total = size * (count + 1); done < total; done *= 2)
        memcpy(mutant->data + span.start + done, mutant->data + span.start,
               fm_least(done, total - done));
    return true;
}

/* Stands in for an engine that lends us no mutation. */
static void scramble_once(FmMutant *mutant)
{
    static const uint8_t edges[] = {0, 1, 2, 0x10, 0x40, 0x7f, 0x80, 0xfe, 0xff};
    size_t at = fm_mutant_below(mutant, mutant->size);
    FmSpan some = {at, fm_least(at + fm_mutant_length(mutant, 8), mutant->size)};
    FmBytes token = fm_mutant_token(mutant);
    switch (mutant->size == 0 ? 0 : fm_mutant_below(mutant, 8)) {
    case 0:
        fm_mutant_replace(mutant, fm_span_at(at), token);
        break;
    case 1:
        fm_mutant_replace(mutant, (FmSpan){at, fm_least(at + token.size, mutant->size)}, token);
        break;
    case 2:
        fm_mutant_resize(mutant, some, 0);
        break;
    case 3:
        fm_mutant_repeat(mutant, some, fm_mutant_length(mutant, 4));
        break;
    case 4:
        memset(mutant->data + at, FM_PICK(mutant, edges), fm_span_size(some));
        break;
    case 5:
        mutant->data[at] = FM_PICK(mutant, edges);
        break;
    case 6:
        mutant->data[at] += fm_mutant_below(mutant, 17) - 8;
        break;
    default:
        mutant->data[at] ^= 1 << fm_mutant_below(mutant, 8);
    }
}

bool fm_mutant_scramble(FmMutant *mutant, FmSpan *span)
{
    size_t size = fm_least(fm_span_size(*span), SCRAMBLE_WINDOW);
    size_t start = span->start + fm_mutant_below(mutant, fm_span_size(*span) - size + 1);
    uint8_t window[SCRAMBLE_WINDOW + SCRAMBLE_ROOM];
    memcpy(window, mutant->data + start, size);

    FmMutant part = *mutant;
    part.data = window;
    part.size = size;
    part.limit = size + fm_least(SCRAMBLE_ROOM, mutant->limit - mutant->size);
    if (mutant->engine && size > 0)
        part.size = mutant->engine(window, size, part.limit);
    else
        scramble_once(&part);
    mutant->random = part.random;
    span->end = span->end - size + part.size;
    return fm_mutant_replace(mutant, (FmSpan){start, start + size}, (FmBytes){window, part.size});
}

uint64_t fm_integer_load(const uint8_t *at, size_t width, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | at[big_endian ? i : width - 1 - i];
    return value;
}

void fm_integer_store(uint8_t *at, size_t width, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < width; i++, value >>= 8)
        at[big_endian ? width - 1 - i : i] = value;
}
