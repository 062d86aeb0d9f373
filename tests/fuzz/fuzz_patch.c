/* The input is a patch, a NUL, and the source to apply its hunks to. */
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "patch/apply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = g_strndup((const char *)data, size);
    size_t used = MIN(strlen(text) + 1, size);
    g_autofree char *source = g_strndup((const char *)data + used, size - used);
    g_autoptr(GPtrArray) hunks = fm_hunks_parse(text, NULL);
    g_autoptr(FmChange) change = fm_change_new();
    int shift = 0;
    for (guint at = 0; hunks && at < hunks->len; at++) {
        g_autofree char *result = fm_apply_hunk(source, hunks->pdata[at], &shift, NULL);
        if (result && change->files->len == 0)
            fm_change_add(change, "x.c", source, result, NULL);
    }
    return 0;
}
