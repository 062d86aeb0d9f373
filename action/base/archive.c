#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/limits.h"

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

GHashTable *fm_archive_members(GBytes *packed, int most, gsize limit, GError **error)
{
    g_autoptr(GHashTable) members =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_seekable(archive);
    archive_read_support_filter_gzip(archive);
    int status =
        archive_read_open_memory(archive, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    gsize room = limit;
    struct archive_entry *entry;
    for (int count = 0; status == ARCHIVE_OK; count++) {
        if ((status = archive_read_next_header(archive, &entry)) != ARCHIVE_OK)
            break;
        gsize size = archive_entry_size(entry);
        if (count == most || size > room) {
            fm_fail(error, FM_ERROR_USAGE, "it holds more than %d files or %zu MiB", most,
                    limit / FM_MIB);
            return NULL;
        }
        room -= size;
        const char *path = archive_entry_pathname(entry);
        if (!path || archive_entry_filetype(entry) != AE_IFREG)
            continue;
        char *data = g_malloc0(size + 1);
        g_hash_table_replace(members, g_path_get_basename(path), g_bytes_new_take(data, size));
        if (archive_read_data(archive, data, size) != (la_ssize_t)size)
            status = ARCHIVE_FATAL;
    }
    if (status == ARCHIVE_EOF)
        return g_steal_pointer(&members);
    fm_fail(error, FM_ERROR_USAGE, "%s", archive_error_string(archive) ?: "the archive is damaged");
    return NULL;
}
