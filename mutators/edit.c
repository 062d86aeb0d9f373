#include "mutators/edit.h"

#include <ctype.h>
#include <string.h>

#define SCRAMBLE_WINDOW 512
#define SCRAMBLE_ROOM 64

/* SplitMix64, which needs no warming up after a new seed. */
size_t fm_edit_below(FmEdit *edit, size_t count)
{
    uint64_t mixed = edit->random += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (mixed >> 32) * (uint32_t)count >> 32;
}

bool fm_edit_one_in(FmEdit *edit, size_t count)
{
    return fm_edit_below(edit, count) == 0;
}

size_t fm_edit_length(FmEdit *edit, size_t most)
{
    size_t bits = 64 - __builtin_clzll(most | 1);
    return 1 + fm_edit_below(edit, fm_least(most, (size_t)2 << fm_edit_below(edit, bits)));
}

FmBytes fm_edit_token(FmEdit *edit)
{
    if (edit->tokens->count == 0)
        return (FmBytes){(const uint8_t *)"a", 1};
    return edit->tokens->items[fm_edit_below(edit, edit->tokens->count)];
}

bool fm_edit_has(const FmEdit *edit, size_t position, const char *text)
{
    for (; *text; text++, position++)
        if (position >= edit->size || edit->data[position] != (uint8_t)*text)
            return false;
    return true;
}

size_t fm_edit_find(const FmEdit *edit, size_t position, const char *text)
{
    while (position < edit->size && !fm_edit_has(edit, position, text))
        position++;
    return fm_least(position, edit->size);
}

FmSpan fm_edit_word(const FmEdit *edit, size_t position)
{
    FmSpan word = {position, fm_least(position + 1, edit->size)};
    if (position == edit->size || !isalnum(edit->data[position]))
        return word;
    while (word.start > 0 && isalnum(edit->data[word.start - 1]))
        word.start--;
    while (word.end < edit->size && isalnum(edit->data[word.end]))
        word.end++;
    return word;
}

bool fm_edit_resize(FmEdit *edit, FmSpan span, size_t size)
{
    size_t kept = edit->size - fm_span_size(span);
    if (size > edit->limit - kept)
        return false;
    memmove(edit->data + span.start + size, edit->data + span.end, edit->size - span.end);
    edit->size = kept + size;
    return true;
}

bool fm_edit_replace(FmEdit *edit, FmSpan span, FmBytes bytes)
{
    if (!fm_edit_resize(edit, span, bytes.size))
        return false;
    memcpy(edit->data + span.start, bytes.data, bytes.size);
    return true;
}

bool fm_edit_put(FmEdit *edit, FmSpan span, const char *text)
{
    return fm_edit_replace(edit, span, (FmBytes){(const uint8_t *)text, strlen(text)});
}

bool fm_edit_wrap(FmEdit *edit, FmSpan span, const char *before, const char *after)
{
    return strlen(before) + strlen(after) <= edit->limit - edit->size &&
           fm_edit_put(edit, fm_span_at(span.end), after) &&
           fm_edit_put(edit, fm_span_at(span.start), before);
}

bool fm_edit_copy(FmEdit *edit, FmSpan from, FmSpan to)
{
    size_t size = fm_span_size(from);
    if (!fm_edit_resize(edit, fm_span_at(to.end), size))
        return false;
    /* The gap just made may have split the source in two. */
    size_t ahead = from.start < to.end ? fm_least(size, to.end - from.start) : 0;
    memcpy(edit->data + to.end, edit->data + from.start, ahead);
    memcpy(edit->data + to.end + ahead, edit->data + from.start + ahead + size, size - ahead);
    return fm_edit_resize(edit, to, 0);
}

bool fm_edit_repeat(FmEdit *edit, FmSpan span, size_t count)
{
    size_t size = fm_span_size(span);
    if (size == 0 || count == 0 || !fm_edit_resize(edit, fm_span_at(span.end), size * count))
        return false;
    for (size_t done = size, total = size * (count + 1); done < total; done *= 2)
        memcpy(edit->data + span.start + done, edit->data + span.start,
               fm_least(done, total - done));
    return true;
}

/* Stands in for an engine that lends us no mutation. */
static void scramble_once(FmEdit *edit)
{
    static const uint8_t edges[] = {0, 1, 2, 0x10, 0x40, 0x7f, 0x80, 0xfe, 0xff};
    size_t at = fm_edit_below(edit, edit->size);
    FmSpan some = {at, fm_least(at + fm_edit_length(edit, 8), edit->size)};
    FmBytes token = fm_edit_token(edit);
    switch (edit->size == 0 ? 0 : fm_edit_below(edit, 8)) {
    case 0:
        fm_edit_replace(edit, fm_span_at(at), token);
        break;
    case 1:
        fm_edit_replace(edit, (FmSpan){at, fm_least(at + token.size, edit->size)}, token);
        break;
    case 2:
        fm_edit_resize(edit, some, 0);
        break;
    case 3:
        fm_edit_repeat(edit, some, fm_edit_length(edit, 4));
        break;
    case 4:
        memset(edit->data + at, FM_PICK(edit, edges), fm_span_size(some));
        break;
    case 5:
        edit->data[at] = FM_PICK(edit, edges);
        break;
    case 6:
        edit->data[at] += fm_edit_below(edit, 17) - 8;
        break;
    default:
        edit->data[at] ^= 1 << fm_edit_below(edit, 8);
    }
}

bool fm_edit_scramble(FmEdit *edit, FmSpan *span)
{
    size_t size = fm_least(fm_span_size(*span), SCRAMBLE_WINDOW);
    size_t start = span->start + fm_edit_below(edit, fm_span_size(*span) - size + 1);
    uint8_t window[SCRAMBLE_WINDOW + SCRAMBLE_ROOM];
    memcpy(window, edit->data + start, size);

    FmEdit part = *edit;
    part.data = window;
    part.size = size;
    part.limit = size + fm_least(SCRAMBLE_ROOM, edit->limit - edit->size);
    if (edit->engine && size > 0)
        part.size = edit->engine(window, size, part.limit);
    else
        scramble_once(&part);
    edit->random = part.random;
    span->end = span->end - size + part.size;
    return fm_edit_replace(edit, (FmSpan){start, start + size}, (FmBytes){window, part.size});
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
