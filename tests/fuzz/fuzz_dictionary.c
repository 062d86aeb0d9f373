/* What a dictionary prints must read back as the same dictionary. */
#include <stdint.h>

#include "seeds/dictionary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(FmDictionary) first = fm_dictionary_new();
    if (!text || !fm_dictionary_parse(first, text, "input", NULL))
        return 0;
    g_autofree char *printed = fm_dictionary_print(first);
    g_autoptr(FmDictionary) second = fm_dictionary_new();
    fm_dictionary_parse(second, printed, "printed", NULL);
    g_autofree char *again = fm_dictionary_print(second);
    g_assert_cmpstr(printed, ==, again);
    return 0;
}
