/* Makes an input deep or long, by repeating what leads into a part or the part itself. */
#include <string.h>

#include "mutators/kinds.h"

/* Large inputs slow an engine down, so this is all that one mutation adds, and only to so much. */
#define ROOM_LIMIT 1024
#define SIZE_LIMIT 2048

static uint8_t closing_of(uint8_t byte)
{
    return byte == '(' ? ')' : byte == '[' ? ']' : byte == '{' ? '}' : 0;
}

/* The first pair of brackets that opens in `within`. One that is not closed there is empty. */
static bool find_brackets(const FmMutant *mutant, FmSpan within, FmSpan *pair)
{
    size_t start = within.start;
    while (start < within.end && !closing_of(mutant->data[start]))
        start++;
    if (start >= within.end)
        return false;
    *pair = fm_span_at(start);
    size_t depth = 0;
    for (size_t at = start; at < within.end && pair->end == start; at++) {
        depth += mutant->data[at] == mutant->data[start];
        if (mutant->data[at] == closing_of(mutant->data[start]) && --depth == 0)
            pair->end = at + 1;
    }
    return true;
}

/* What a pair holds last, as in {"key": VALUE}: the place where another pair may stand. */
static FmSpan last_value(const FmMutant *mutant, FmSpan inside)
{
    FmSpan value = fm_span_at(inside.end);
    while (value.start > inside.start && !strchr(":,=|", mutant->data[value.start - 1]))
        value.start--;
    return value;
}

static bool find_nesting(FmMutant *mutant, FmSpan *outer, FmSpan *inner)
{
    if (fm_mutant_has(mutant, 0, "<") && !fm_mutant_one_in(mutant, 4))
        return fm_xml_find_nesting(mutant, outer, inner);
    size_t start = fm_mutant_length(mutant, mutant->size) - 1;
    if (!find_brackets(mutant, (FmSpan){start, mutant->size}, outer) &&
        !find_brackets(mutant, (FmSpan){0, mutant->size}, outer))
        return false;
    if (fm_span_size(*outer) == 0) {
        *inner = fm_span_at(++outer->end);
        return true;
    }
    FmSpan inside = {outer->start + 1, outer->end - 1};
    if (!find_brackets(mutant, inside, inner) || fm_span_size(*inner) == 0)
        *inner = last_value(mutant, inside);
    return true;
}

bool fm_grow_by_nesting(FmMutant *mutant, size_t room)
{
    FmSpan outer;
    FmSpan inner;
    if (!find_nesting(mutant, &outer, &inner))
        return false;
    size_t count = room / (fm_span_size(outer) - fm_span_size(inner));
    fm_mutant_repeat(mutant, (FmSpan){inner.end, outer.end}, count);
    return fm_mutant_repeat(mutant, (FmSpan){outer.start, inner.start}, count);
}

bool fm_grow_by_repeating(FmMutant *mutant, size_t room)
{
    size_t place = fm_mutant_one_in(mutant, 2) ? fm_mutant_below(mutant, mutant->size)
                                               : fm_mutant_length(mutant, mutant->size) - 1;
    FmSpan part = fm_mutant_word(mutant, place);
    if (fm_mutant_one_in(mutant, 4)) {
        while (part.start > 0 && mutant->data[part.start - 1] != '\n')
            part.start--;
        part.end = fm_least(fm_mutant_find(mutant, part.start, "\n") + 1, mutant->size);
    } else {
        for (size_t words = fm_mutant_length(mutant, 6); words > 1; words--)
            part.end = fm_mutant_word(mutant, part.end).end;
    }
    return fm_span_size(part) > 0 && fm_mutant_repeat(mutant, part, room / fm_span_size(part));
}

bool fm_mutate_growth(FmMutant *mutant)
{
    if (mutant->size > SIZE_LIMIT)
        return false;
    size_t room =
        fm_least(8 * fm_mutant_length(mutant, ROOM_LIMIT / 8), mutant->limit - mutant->size);
    return (fm_mutant_one_in(mutant, 2) && fm_grow_by_nesting(mutant, room)) ||
           fm_grow_by_repeating(mutant, room);
}

size_t fm_mutator_inflate(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    FmMutant mutant = {.data = data, .size = size, .limit = limit, .random = seed};
    /* Most of a corpus is malformed, and a chain is followed only in a document that is not. */
    if (fm_mutant_has(&mutant, 0, "<") && fm_mutant_one_in(&mutant, 2) &&
        fm_mutant_put(&mutant, (FmSpan){0, size}, "<a></a>"))
        return fm_grow_by_entities(&mutant, limit - mutant.size, 1) ? mutant.size : 0;
    bool grown = (!fm_mutant_one_in(&mutant, 3) && fm_grow_by_nesting(&mutant, limit - size)) ||
                 fm_grow_by_repeating(&mutant, limit - size);
    return grown ? mutant.size : 0;
}
