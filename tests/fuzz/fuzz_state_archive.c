/* Gives any bytes to the reader of a packed state, and as the database and encrypted file in one.
 */
#include <stdint.h>

#include "base/file.h"
#include "state/pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "fuzz-state", NULL);
    if (!scratch || size == 0)
        return 0;
    g_autofree char *archive = g_build_filename(scratch, "archive", NULL);
    g_autofree char *state = g_build_filename(scratch, "state", NULL);
    g_autoptr(FmStore) store = fm_store_open(state, FM_STORE_WRITE, NULL);
    if (!store || !fm_file_write(archive, (const char *)data, (gssize)size, NULL))
        return 0;

    FmStateBundle bundle = {.store = store, .secret = "key"};
    fm_pack_read(&bundle, archive, NULL);
    g_autoptr(GBytes) content = g_bytes_new_static(data, size);
    fm_state_bundle_receive(&bundle, FM_STORE_DATABASE, content, NULL);
    fm_state_bundle_receive(&bundle, "sealed/0000000000000000000000000000000000000000", content,
                            NULL);
    return 0;
}
