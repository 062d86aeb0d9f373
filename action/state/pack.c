#include "state/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"

typedef struct archive Archive;
typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, archive_entry_free)

static bool fail(Archive *archive, FmError code, GError **error)
{
    const char *words = archive_error_string(archive);
    int number = archive_errno(archive);
    if (code == FM_ERROR_FAILED && number > 0)
        words = g_strerror(number);
    return fm_fail(error, code, "%s", words ? words : "it is cut short");
}

static bool add_file(const char *name, GBytes *content, void *archive, GError **error)
{
    gsize size;
    const void *data = g_bytes_get_data(content, &size);
    g_autoptr(Entry) entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    return (archive_write_header(archive, entry) == ARCHIVE_OK &&
            (size == 0 || archive_write_data(archive, data, size) == (la_ssize_t)size)) ||
           fail(archive, FM_ERROR_FAILED, error);
}

static bool write_archive(FmStateBundle *bundle, const char *file, GError **error)
{
    g_autoptr(Archive) archive = archive_write_new();
    archive_write_set_format_pax_restricted(archive);
    archive_write_add_filter_zstd(archive);
    if (archive_write_open_filename(archive, file) != ARCHIVE_OK)
        return fail(archive, FM_ERROR_FAILED, error);
    return fm_state_bundle_send(bundle, add_file, archive, error) &&
           (archive_write_close(archive) == ARCHIVE_OK || fail(archive, FM_ERROR_FAILED, error));
}

bool fm_pack_write(FmStateBundle *bundle, const char *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autoptr(FmScratch) scratch =
        fm_folder_make(folder, error) ? fm_folder_make_unique(folder, ".packing", error) : NULL;
    g_autofree char *partial = scratch ? g_build_filename(scratch, "archive", NULL) : NULL;
    bool packed = partial && write_archive(bundle, partial, error) &&
                  (rename(partial, file) == 0 || fm_fail_errno(error, "cannot replace it"));
    g_prefix_error(error, "cannot pack the state into %s: ", file);
    return packed;
}

/* Nothing is extracted under the name or with the type that the archive gives. */
static bool read_entry(FmStateBundle *bundle, Archive *archive, Entry *entry, GError **error)
{
    const char *name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    if (!name || archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return fm_fail(error, FM_ERROR_USAGE, "it holds a link or another special file");
    gsize size = archive_entry_size(entry);
    if (!fm_state_bundle_admit(bundle, name, size, error))
        return false;
    char *data = g_malloc(size + 1);
    g_autoptr(GBytes) content = g_bytes_new_take(data, size);
    if (archive_read_data(archive, data, size) != (la_ssize_t)size)
        return fail(archive, FM_ERROR_USAGE, error);
    return fm_state_bundle_receive(bundle, name, content, error);
}

static bool read_archive(FmStateBundle *bundle, const char *file, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_format_tar(archive);
    archive_read_support_filter_zstd(archive);
    int status = archive_read_open_filename(archive, file, 64 * FM_KIB);
    Entry *entry;
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK) {
        if (!read_entry(bundle, archive, entry, error))
            return false;
    }
    return status == ARCHIVE_EOF || fail(archive, FM_ERROR_USAGE, error);
}

bool fm_pack_read(FmStateBundle *bundle, const char *file, GError **error)
{
    bool unpacked = read_archive(bundle, file, error);
    g_prefix_error(error, "cannot restore all of the state from %s: ", file);
    return unpacked;
}
