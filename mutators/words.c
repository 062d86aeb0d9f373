/* Puts tokens, and regions of other inputs, where words begin and end: engines put them anywhere.
 */
#include <string.h>

#include "mutators/kinds.h"

#define REGION_LIMIT 256

bool fm_mutate_tokens(FmEdit *edit)
{
    FmSpan word = fm_edit_word(edit, fm_edit_below(edit, edit->size + 1));
    FmBytes token = fm_edit_token(edit);
    switch (fm_edit_below(edit, 4)) {
    case 0:
        return fm_edit_replace(edit, fm_span_at(word.start), token);
    case 1:
        if (!fm_edit_replace(edit, fm_span_at(word.end), fm_edit_token(edit)))
            return false;
        fm_edit_replace(edit, fm_span_at(word.end), token);
        return true;
    case 2: /* In a binary format, all that follows must stay where it is. */
        word.end = fm_least(word.start + token.size, edit->size);
        return fm_edit_replace(edit, word, token);
    default:
        return fm_edit_replace(edit, word, token);
    }
}

/* Where `bytes` next has the `size` bytes of `context`, from `start` on and then around. */
static const uint8_t *find_context(FmBytes bytes, size_t start, const uint8_t *context, size_t size)
{
    const uint8_t *found = memmem(bytes.data + start, bytes.size - start, context, size);
    return found ? found : memmem(bytes.data, bytes.size, context, size);
}

/* Regions that begin alike and end alike tend to play the same part in both inputs. */
bool fm_mutate_splice(FmEdit *edit)
{
    FmBytes other = edit->other;
    size_t from = fm_edit_below(edit, other.size);
    size_t length = fm_edit_length(edit, fm_least(other.size - from, REGION_LIMIT));
    size_t start = fm_edit_below(edit, edit->size);
    const uint8_t *alike = find_context((FmBytes){edit->data, edit->size}, start, other.data + from,
                                        fm_least(length, fm_edit_length(edit, 3)));
    FmSpan span = fm_span_at(alike ? (size_t)(alike - edit->data) : start);
    size_t rest = edit->size - span.start;

    if (fm_edit_one_in(edit, 4))
        return fm_edit_replace(edit, (FmSpan){span.start, edit->size},
                               (FmBytes){other.data + from, other.size - from});
    if (fm_edit_one_in(edit, 2)) { /* up to the next such beginning: a whole line, tag or record */
        const uint8_t *next =
            memchr(other.data + from + length, other.data[from], other.size - from - length);
        length = next ? (size_t)(next - other.data) - from : length;
    } else {
        const uint8_t *end = memchr(edit->data + span.start, other.data[from + length - 1],
                                    fm_least(rest, REGION_LIMIT));
        span.end = end ? (size_t)(end - edit->data) + 1 : span.start + fm_least(rest, length);
    }
    return fm_edit_replace(edit, span, (FmBytes){other.data + from, length});
}
