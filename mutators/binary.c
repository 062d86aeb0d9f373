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

static uint64_t load(const FmMutant *mutant, Field field)
{
    return fm_integer_load(mutant->data + field.at, field.width, field.big_endian);
}

static void store(FmMutant *mutant, Field field, uint64_t value)
{
    fm_integer_store(mutant->data + field.at, field.width, field.big_endian, value);
}

/* Headers hold most lengths, so places near the start are likelier. */
static bool pick_field(FmMutant *mutant, size_t width, Field *field)
{
    if (mutant->size < width)
        return false;
    *field = (Field){fm_mutant_length(mutant, mutant->size - width + 1) - 1, width,
                     fm_mutant_one_in(mutant, 2)};
    return true;
}

/* A wide integer that fits what follows is seldom chance, so the widest are tried first. */
static bool find_length(FmMutant *mutant, Field *field)
{
    for (size_t width = (size_t)4 >> fm_mutant_below(mutant, 3) / 2; width > 0; width /= 2) {
        for (int attempt = 0; attempt < SEARCH_TRIES && pick_field(mutant, width, field);
             attempt++) {
            uint64_t length = load(mutant, *field);
            if (length > 0 && length <= mutant->size - field->at - width)
                return true;
        }
    }
    return false;
}

/* Mends the first length before `before` that ran to the end of an input of `old_size`. */
static void mend_outer_length(FmMutant *mutant, size_t before, size_t old_size)
{
    for (size_t width = 4; width > 0; width /= 2) {
        for (size_t i = 0; i / 2 + width <= fm_least(before, HEADER_SIZE); i++) {
            Field field = {i / 2, width, i % 2};
            uint64_t length = load(mutant, field);
            if (length == old_size || length == old_size - field.at - width) {
                store(mutant, field, length + mutant->size - old_size);
                return;
            }
        }
    }
}

/* A record starts with its length, or with a name of four letters or a byte of type before that. */
static size_t record_start(FmMutant *mutant, Field field)
{
    bool named = field.at >= TAG_SIZE;
    for (size_t i = 1; named && i <= TAG_SIZE; i++)
        named = isprint(mutant->data[field.at - i]);
    return named ? field.at - TAG_SIZE : field.at - fm_least(field.at, fm_mutant_below(mutant, 2));
}

static bool change_payload(FmMutant *mutant, Field field, FmSpan payload)
{
    size_t kept = fm_mutant_below(mutant, fm_span_size(payload));
    FmSpan tail = {payload.start + kept, payload.end};
    size_t old_size = mutant->size;
    size_t old_length = fm_span_size(payload);
    bool changed = false;
    switch (fm_mutant_below(mutant, 3)) {
    case 0:
        changed = fm_mutant_resize(mutant, tail, 0);
        break;
    case 1:
        tail.end = fm_least(tail.end, tail.start + 16);
        changed = fm_mutant_repeat(mutant, tail, fm_mutant_length(mutant, 16));
        break;
    default:
        changed = fm_mutant_scramble(mutant, &payload);
    }
    store(mutant, field, old_length + mutant->size - old_size);
    return changed;
}

static bool change_record(FmMutant *mutant, Field field)
{
    size_t old_size = mutant->size;
    FmSpan payload = {field.at + field.width, field.at + field.width + load(mutant, field)};
    FmSpan record = {record_start(mutant, field), payload.end};
    size_t choice = fm_mutant_below(mutant, 5);
    bool changed = choice == 0   ? fm_mutant_repeat(mutant, record, 1)
                   : choice == 1 ? fm_mutant_resize(mutant, record, 0)
                                 : change_payload(mutant, field, payload);
    mend_outer_length(mutant, record.start, old_size);
    return changed;
}

/* Makes an integer lie by a little or by a lot, or tell the truth about what follows. */
static bool change_integer(FmMutant *mutant, Field field)
{
    uint64_t old = load(mutant, field);
    uint64_t rest = mutant->size - field.at - field.width;
    uint64_t sign = (uint64_t)1 << (8 * field.width - 1);
    const uint64_t values[] = {0,    1,        old - 1,  old + 1, old * 2,      old / 2,
                               rest, rest + 1, sign - 1, sign,    sign * 2 - 1, sign * 2 - 8};
    store(mutant, field, FM_PICK(mutant, values));
    return load(mutant, field) != old;
}

bool fm_mutate_binary(FmMutant *mutant)
{
    Field field;
    size_t choice = fm_mutant_below(mutant, 4);
    if (choice == 0 || !find_length(mutant, &field))
        return pick_field(mutant, (size_t)1 << fm_mutant_below(mutant, 3), &field) &&
               change_integer(mutant, field);
    return choice == 1 ? change_integer(mutant, field) : change_record(mutant, field);
}
