/* Changes the numbers of a text to those at which arithmetic breaks, and its lines as wholes. */
#include <ctype.h>
#include <string.h>

#include "mutators/kinds.h"

#define NEAR 48

static const char *const extremes[] = {
    "0",          "0",           "1",          "-1",  "2",     "3",    "255", "65536",
    "2147483647", "-2147483648", "4294967296", "0.0", "1e-30", "1e30", "nan", "inf",
};

static bool is_part(uint8_t byte)
{
    return isdigit(byte) || byte == '.' || byte == '-';
}

/* The first number from `position` on, or an empty span. */
static FmSpan number_from(const FmMutant *mutant, size_t position)
{
    while (position < mutant->size && !isdigit(mutant->data[position]))
        position++;
    FmSpan span = fm_span_at(fm_least(position, mutant->size));
    while (span.end < mutant->size && is_part(mutant->data[span.end]))
        span.end++;
    while (span.end > span.start && span.start > 0 && is_part(mutant->data[span.start - 1]))
        span.start--;
    return span;
}

static FmSpan line_at(const FmMutant *mutant, size_t position)
{
    FmSpan line = {position, fm_least(fm_mutant_find(mutant, position, "\n") + 1, mutant->size)};
    while (line.start > 0 && mutant->data[line.start - 1] != '\n')
        line.start--;
    return line;
}

/* Two equal points, or a size that equals its limit, come of copying a neighbour or a pair. */
static bool copy_neighbour(FmMutant *mutant, FmSpan number)
{
    FmSpan other = number_from(mutant, number.end + fm_mutant_length(mutant, NEAR) - 1);
    if (fm_mutant_one_in(mutant, 2)) {
        number.end = number_from(mutant, number.end).end;
        other = number_from(mutant, number.end);
        other.end = number_from(mutant, other.end).end;
    }
    return fm_span_size(other) > 0 && other.start >= number.end &&
           fm_mutant_copy(mutant, other, number);
}

bool fm_mutate_numbers(FmMutant *mutant)
{
    size_t place = fm_mutant_below(mutant, mutant->size), choice = fm_mutant_below(mutant, 8);
    FmSpan number = number_from(mutant, place), line = line_at(mutant, place);
    if (choice == 0)
        return fm_span_size(line) < mutant->size && fm_mutant_resize(mutant, line, 0);
    if (fm_span_size(number) == 0)
        return false;
    return choice < 3 ? copy_neighbour(mutant, number)
                      : fm_mutant_put(mutant, number, FM_PICK(mutant, extremes));
}
