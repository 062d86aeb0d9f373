/* Guesses which integers of a binary input are lengths, and changes records so that they agree. */
#include <ctype.h>

#include "mutators/kinds.h"

#define SEARCH_TRIES 48
#define HEADER_SIZE 16
#define TAG_SIZE 4

typedef struct {
    size_t at;
    size_t width;
    bool big_endian;
} Field;

static uint64_t load(const FmEdit *edit, Field field)
{
    return fm_integer_load(edit->data + field.at, field.width, field.big_endian);
}

static void store(FmEdit *edit, Field field, uint64_t value)
{
    fm_integer_store(edit->data + field.at, field.width, field.big_endian, value);
}

/* Headers hold most lengths, so places near the start are likelier. */
static bool pick_field(FmEdit *edit, size_t width, Field *field)
{
    if (edit->size < width)
        return false;
    *field =
        (Field){fm_edit_length(edit, edit->size - width + 1) - 1, width, fm_edit_one_in(edit, 2)};
    return true;
}

/* A wide integer that fits what follows is seldom chance, so the widest are tried first. */
static bool find_length(FmEdit *edit, Field *field)
{
    for (size_t width = (size_t)4 >> fm_edit_below(edit, 3) / 2; width > 0; width /= 2) {
        for (int attempt = 0; attempt < SEARCH_TRIES && pick_field(edit, width, field); attempt++) {
            uint64_t length = load(edit, *field);
            if (length > 0 && length <= edit->size - field->at - width)
                return true;
        }
    }
    return false;
}

/* Mends the first length before `before` that ran to the end of an input of `old_size`. */
static void mend_outer_length(FmEdit *edit, size_t before, size_t old_size)
{
    for (size_t width = 4; width > 0; width /= 2) {
        for (size_t i = 0; i / 2 + width <= fm_least(before, HEADER_SIZE); i++) {
            Field field = {i / 2, width, i % 2};
            uint64_t length = load(edit, field);
            if (length == old_size || length == old_size - field.at - width) {
                store(edit, field, length + edit->size - old_size);
                return;
            }
        }
    }
}

/* A record starts with its length, or with a name of four letters or a byte of type before that. */
static size_t record_start(FmEdit *edit, Field field)
{
    bool named = field.at >= TAG_SIZE;
    for (size_t i = 1; named && i <= TAG_SIZE; i++)
        named = isprint(edit->data[field.at - i]);
    return named ? field.at - TAG_SIZE : field.at - fm_least(field.at, fm_edit_below(edit, 2));
}

static bool change_payload(FmEdit *edit, Field field, FmSpan payload)
{
    size_t kept = fm_edit_below(edit, fm_span_size(payload));
    FmSpan tail = {payload.start + kept, payload.end};
    size_t old_size = edit->size;
    size_t old_length = fm_span_size(payload);
    bool changed = false;
    switch (fm_edit_below(edit, 3)) {
    case 0:
        changed = fm_edit_resize(edit, tail, 0);
        break;
    case 1:
        tail.end = fm_least(tail.end, tail.start + 16);
        changed = fm_edit_repeat(edit, tail, fm_edit_length(edit, 16));
        break;
    default:
        changed = fm_edit_scramble(edit, &payload);
    }
    store(edit, field, old_length + edit->size - old_size);
    return changed;
}

static bool change_record(FmEdit *edit, Field field)
{
    size_t old_size = edit->size;
    FmSpan payload = {field.at + field.width, field.at + field.width + load(edit, field)};
    FmSpan record = {record_start(edit, field), payload.end};
    size_t choice = fm_edit_below(edit, 5);
    bool changed = choice == 0   ? fm_edit_repeat(edit, record, 1)
                   : choice == 1 ? fm_edit_resize(edit, record, 0)
                                 : change_payload(edit, field, payload);
    mend_outer_length(edit, record.start, old_size);
    return changed;
}

/* Makes an integer lie by a little or by a lot, or tell the truth about what follows. */
static bool change_integer(FmEdit *edit, Field field)
{
    uint64_t old = load(edit, field);
    uint64_t rest = edit->size - field.at - field.width;
    uint64_t sign = (uint64_t)1 << (8 * field.width - 1);
    const uint64_t values[] = {0,    1,        old - 1,  old + 1, old * 2,      old / 2,
                               rest, rest + 1, sign - 1, sign,    sign * 2 - 1, sign * 2 - 8};
    store(edit, field, FM_PICK(edit, values));
    return load(edit, field) != old;
}

bool fm_mutate_binary(FmEdit *edit)
{
    Field field;
    size_t choice = fm_edit_below(edit, 4);
    if (choice == 0 || !find_length(edit, &field))
        return pick_field(edit, (size_t)1 << fm_edit_below(edit, 3), &field) &&
               change_integer(edit, field);
    return choice == 1 ? change_integer(edit, field) : change_record(edit, field);
}
