#include "seeds/zip.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/log.h"

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static bool fail_damaged(Archive *archive, const char *name, GError **error)
{
    const char *cause = archive_error_string(archive);
    return fm_fail(error, FM_ERROR_USAGE, "%s cannot be read as a zip (%s). Make it again.", name,
                   cause ? cause : "it is damaged");
}

/* The sizes in a header can lie, so this counts what comes out, and stops just past `limit`. */
static GByteArray *read_entry(Archive *archive, gsize limit)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    while (content->len <= limit) {
        guint8 block[16 * 1024];
        la_ssize_t size = archive_read_data(archive, block, sizeof block);
        if (size < 0)
            return NULL;
        if (size == 0)
            break;
        g_byte_array_append(content, block, size);
    }
    return g_steal_pointer(&content);
}

bool fm_zip_read_seeds(GPtrArray *seeds, GBytes *zip, const char *name, gsize total_limit,
                       GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_format_zip(archive);
    if (archive_read_open_memory(archive, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip)) !=
        ARCHIVE_OK)
        return fail_damaged(archive, name, error);

    gsize total = 0;
    for (guint count = 0; count <= FM_LIMIT_SEED_FILES && total <= total_limit; count++) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status < ARCHIVE_WARN)
            return fail_damaged(archive, name, error);
        if (archive_entry_filetype(entry) != AE_IFREG)
            continue;
        g_autoptr(GByteArray) content = read_entry(archive, FM_LIMIT_INPUT);
        if (!content)
            return fail_damaged(archive, name, error);
        total += content->len;
        if (content->len > FM_LIMIT_INPUT)
            fm_log_warn("Left out the files in %s that are over %zu MiB.", name,
                        FM_LIMIT_INPUT / FM_MIB);
        else
            g_ptr_array_add(seeds, g_bytes_new(content->data, content->len));
    }
    return fm_fail(error, FM_ERROR_USAGE,
                   "%s holds more than %d files or %zu MiB. Minimise the corpus first.", name,
                   FM_LIMIT_SEED_FILES, total_limit / FM_MIB);
}
