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
static bool find_brackets(const FmEdit *edit, FmSpan within, FmSpan *pair)
{
    size_t start = within.start;
    while (start < within.end && !closing_of(edit->data[start]))
        start++;
    if (start >= within.end)
        return false;
    *pair = fm_span_at(start);
    size_t depth = 0;
    for (size_t at = start; at < within.end && pair->end == start; at++) {
        depth += edit->data[at] == edit->data[start];
        if (edit->data[at] == closing_of(edit->data[start]) && --depth == 0)
            pair->end = at + 1;
    }
    return true;
}

/* What a pair holds last, as in {"key": VALUE}: the place where another pair may stand. */
static FmSpan last_value(const FmEdit *edit, FmSpan inside)
{
    FmSpan value = fm_span_at(inside.end);
    while (value.start > inside.start && !strchr(":,=|", edit->data[value.start - 1]))
        value.start--;
    return value;
}

static bool find_nesting(FmEdit *edit, FmSpan *outer, FmSpan *inner)
{
    if (fm_edit_has(edit, 0, "<") && !fm_edit_one_in(edit, 4))
        return fm_xml_find_nesting(edit, outer, inner);
    size_t start = fm_edit_length(edit, edit->size) - 1;
    if (!find_brackets(edit, (FmSpan){start, edit->size}, outer) &&
        !find_brackets(edit, (FmSpan){0, edit->size}, outer))
        return false;
    if (fm_span_size(*outer) == 0) {
        *inner = fm_span_at(++outer->end);
        return true;
    }
    FmSpan inside = {outer->start + 1, outer->end - 1};
    if (!find_brackets(edit, inside, inner) || fm_span_size(*inner) == 0)
        *inner = last_value(edit, inside);
    return true;
}

bool fm_grow_by_nesting(FmEdit *edit, size_t room)
{
    FmSpan outer;
    FmSpan inner;
    if (!find_nesting(edit, &outer, &inner))
        return false;
    size_t count = room / (fm_span_size(outer) - fm_span_size(inner));
    fm_edit_repeat(edit, (FmSpan){inner.end, outer.end}, count);
    return fm_edit_repeat(edit, (FmSpan){outer.start, inner.start}, count);
}

bool fm_grow_by_repeating(FmEdit *edit, size_t room)
{
    size_t place = fm_edit_one_in(edit, 2) ? fm_edit_below(edit, edit->size)
                                           : fm_edit_length(edit, edit->size) - 1;
    FmSpan part = fm_edit_word(edit, place);
    if (fm_edit_one_in(edit, 4)) {
        while (part.start > 0 && edit->data[part.start - 1] != '\n')
            part.start--;
        part.end = fm_least(fm_edit_find(edit, part.start, "\n") + 1, edit->size);
    } else {
        for (size_t words = fm_edit_length(edit, 6); words > 1; words--)
            part.end = fm_edit_word(edit, part.end).end;
    }
    return fm_span_size(part) > 0 && fm_edit_repeat(edit, part, room / fm_span_size(part));
}

bool fm_mutate_growth(FmEdit *edit)
{
    if (edit->size > SIZE_LIMIT)
        return false;
    size_t room = fm_least(8 * fm_edit_length(edit, ROOM_LIMIT / 8), edit->limit - edit->size);
    return (fm_edit_one_in(edit, 2) && fm_grow_by_nesting(edit, room)) ||
           fm_grow_by_repeating(edit, room);
}

size_t fm_mutator_inflate(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    FmEdit edit = {.data = data, .size = size, .limit = limit, .random = seed};
    /* Most of a corpus is malformed, and a chain is followed only in a document that is not. */
    if (fm_edit_has(&edit, 0, "<") && fm_edit_one_in(&edit, 2) &&
        fm_edit_put(&edit, (FmSpan){0, size}, "<a></a>"))
        return fm_grow_by_entities(&edit, limit - edit.size, 1) ? edit.size : 0;
    bool grown = (!fm_edit_one_in(&edit, 3) && fm_grow_by_nesting(&edit, limit - size)) ||
                 fm_grow_by_repeating(&edit, limit - size);
    return grown ? edit.size : 0;
}
