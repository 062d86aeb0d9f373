/* Gives any text to the readers of diffs, reply headers and addresses, and to annotations. */
#include <stdint.h>
#include <string.h>

#include "base/address.h"
#include "github/runner.h"
#include "http/http.h"
#include "publish/edits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GPtrArray) hunks = fm_edits_read(text);
    for (guint i = 0; hunks && i < hunks->len; i++) {
        const FmEdits *hunk = hunks->pdata[i];
        FM_EACH(const FmLineEdit, edit, hunk->edits)
            g_assert(edit->offset + edit->removed <= (int)hunk->before->len);
    }

    g_autoptr(GHashTable) headers = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(headers, (char *)"link", text);
    g_hash_table_insert(headers, (char *)"retry-after", text);
    FmHttpReply reply = {.headers = headers};
    g_free(fm_http_next_page(&reply));
    fm_http_retry_after(&reply);
    fm_address_is_loopback(text);

    g_autofree char *line = fm_runner_annotation(&(FmAnnotation){"error", text, text, text, 1});
    g_assert(!strpbrk(line, "\r\n") && !strstr(line, "##["));
    return 0;
}
