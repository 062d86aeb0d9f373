/* Reads any bytes as C source: for seeds, for tokens and as a guard. */
#include <stdint.h>

#include "seeds/literals.h"
#include "seeds/vocabulary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(FmConstants) constants = fm_constants_new();
    g_autoptr(GPtrArray) literals = fm_literals_read(constants, (const char *)data, size);
    FM_EACH(GBytes, literal, literals)
        fm_literal_is_message(literal);

    g_autoptr(GPtrArray) sources = fm_inputs_new();
    g_ptr_array_add(sources, g_bytes_new_static(data, size));
    g_autoptr(FmVocabulary) vocabulary = fm_vocabulary_new(sources);
    g_autofree char *guard = g_strndup((const char *)data, size);
    g_ptr_array_unref(fm_vocabulary_guard_tokens(vocabulary, guard));
    return 0;
}
