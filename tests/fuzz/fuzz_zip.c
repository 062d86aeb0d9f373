/* Reads any bytes as a zip of seeds, which must never unpack past its limit. */
#include <stdint.h>

#include "base/text.h"
#include "seeds/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gsize limit = 64 * FM_KIB;
    g_autoptr(GBytes) zip = g_bytes_new_static(data, size);
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    fm_zip_read_seeds(seeds, zip, "input", limit, NULL);
    gsize unpacked = 0;
    FM_EACH(GBytes, seed, seeds)
        unpacked += g_bytes_get_size(seed);
    g_assert_cmpuint(unpacked, <=, limit);
    return 0;
}
