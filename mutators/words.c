/* Puts tokens, and regions of other inputs, where words begin and end: engines put them anywhere.
 */
#include <string.h>

#include "mutators/kinds.h"

#define REGION_LIMIT 256
#define TOKENS_PER_EXTREME 12

/* Words that bring no new coverage until they break something, so that no engine is led to them. */
static const char *const extremes[] = {
    "%s%s%s%s%s%s%n",
    "%n%n%n%n",
    "-1",
    "0",
    "256",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e999",
};

static FmBytes choose_token(FmMutant *mutant)
{
    if (!fm_mutant_one_in(mutant, TOKENS_PER_EXTREME))
        return fm_mutant_token(mutant);
    const char *word = FM_PICK(mutant, extremes);
    return (FmBytes){(const uint8_t *)word, strlen(word)};
}

bool fm_mutate_tokens(FmMutant *mutant)
{
    FmSpan word = fm_mutant_word(mutant, fm_mutant_below(mutant, mutant->size + 1));
    FmBytes token = choose_token(mutant);
    switch (fm_mutant_below(mutant, 4)) {
    case 0:
        return fm_mutant_replace(mutant, fm_span_at(word.start), token);
    case 1:
        if (!fm_mutant_replace(mutant, fm_span_at(word.end), fm_mutant_token(mutant)))
            return false;
        fm_mutant_replace(mutant, fm_span_at(word.end), token);
        return true;
    case 2: /* In a binary format, all that follows must stay where it is. */
        word.end = fm_least(word.start + token.size, mutant->size);
        return fm_mutant_replace(mutant, word, token);
    default:
        return fm_mutant_replace(mutant, word, token);
    }
}

/* Where `bytes` next has the `size` bytes of `context`, from `start` on and then around. */
static const uint8_t *find_context(FmBytes bytes, size_t start, const uint8_t *context, size_t size)
{
    const uint8_t *found = memmem(bytes.data + start, bytes.size - start, context, size);
    return found ? found : memmem(bytes.data, bytes.size, context, size);
}

/* Regions that begin alike and end alike tend to play the same part in both inputs. */
bool fm_mutate_splice(FmMutant *mutant)
{
    FmBytes other = mutant->other;
    size_t from = fm_mutant_below(mutant, other.size);
    size_t length = fm_mutant_length(mutant, fm_least(other.size - from, REGION_LIMIT));
    size_t start = fm_mutant_below(mutant, mutant->size);
    const uint8_t *alike =
        find_context((FmBytes){mutant->data, mutant->size}, start, other.data + from,
                     fm_least(length, fm_mutant_length(mutant, 3)));
    FmSpan span = fm_span_at(alike ? (size_t)(alike - mutant->data) : start);
    size_t rest = mutant->size - span.start;

    if (fm_mutant_one_in(mutant, 4))
        return fm_mutant_replace(mutant, (FmSpan){span.start, mutant->size},
                                 (FmBytes){other.data + from, other.size - from});
    if (fm_mutant_one_in(mutant,
                         2)) { /* up to the next such beginning: a whole line, tag or record */
        const uint8_t *next =
            memchr(other.data + from + length, other.data[from], other.size - from - length);
        length = next ? (size_t)(next - other.data) - from : length;
    } else {
        const uint8_t *end = memchr(mutant->data + span.start, other.data[from + length - 1],
                                    fm_least(rest, REGION_LIMIT));
        span.end = end ? (size_t)(end - mutant->data) + 1 : span.start + fm_least(rest, length);
    }
    return fm_mutant_replace(mutant, span, (FmBytes){other.data + from, length});
}
