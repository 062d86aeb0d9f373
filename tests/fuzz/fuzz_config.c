/* Gives any bytes to the reader of .fuzzmend.yml, and any words to the reader of flags. */
#include <stdint.h>

#include "config/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(FmOptions) defaults = fm_options_parse(FM_FOR_RUN, (char *[]){NULL}, NULL);
    fm_config_apply(defaults, bytes, "/project", FM_KEYS_ALL, NULL);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) words = g_strsplit(text, "\n", 16);
    fm_options_free(fm_options_parse(FM_FOR_RUN, words, NULL));
    return 0;
}
