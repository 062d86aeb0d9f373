#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* Deeper trees are hostile, and would use up descriptors or the stack. */
#define DEEPEST_FOLDER 200

typedef int Descriptor;
static void close_keeping_errno(Descriptor descriptor)
{
    int saved = errno;
    close(descriptor);
    errno = saved;
}
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close_keeping_errno, -1)

bool fm_path_is_confined(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return *path && *path != '/' && !g_strv_contains((const char *const *)parts, "..");
}

const char *fm_path_below(const char *root, const char *path)
{
    size_t length = strlen(root);
    if (length > 0 && root[length - 1] == '/')
        length--;
    return strncmp(root, path, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool fm_path_matches(const char *path, const GPtrArray *patterns)
{
    FM_EACH(const char, pattern, patterns) {
        g_autofree char *clean = g_canonicalize_filename(pattern, "/");
        if (fnmatch(clean + 1, path, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static GBytes *read_descriptor(int descriptor, const char *name, gsize limit, GError **error)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        fm_fail_errno(error, "cannot read %s", name);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fm_fail(error, FM_ERROR_USAGE, "%s is not a regular file", name);
        return NULL;
    }
    if ((guint64)status.st_size > limit) {
        g_autofree char *most = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
        fm_fail(error, FM_ERROR_USAGE, "%s is larger than the limit of %s", name, most);
        return NULL;
    }
    g_autofree char *data = g_malloc(status.st_size + 1);
    gsize size = 0;
    for (ssize_t got; (got = read(descriptor, data + size, status.st_size - size)) != 0;
         size += got) {
        if (got < 0) {
            fm_fail_errno(error, "cannot read %s", name);
            return NULL;
        }
    }
    data[size] = '\0';
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

GBytes *fm_file_read(const char *path, gsize limit, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        fm_fail(error, FM_ERROR_USAGE, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return read_descriptor(file, path, limit, error);
}

/* Opens the folder that holds `path`, one part at a time, so that no symlink is followed. */
static int open_parent(const char *root, const char *path, bool create)
{
    if (!fm_path_is_confined(path)) {
        errno = EPERM;
        return -1;
    }
    if (create && g_mkdir_with_parents(root, 0777) != 0)
        return -1;
    int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; folder >= 0 && part[1]; part++) {
        if (!**part)
            continue;
        g_auto(Descriptor) parent = folder;
        if (create && mkdirat(parent, *part, 0777) != 0 && errno != EEXIST)
            return -1;
        folder = openat(parent, *part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return folder;
}

GBytes *fm_file_read_beneath(const char *root, const char *path, gsize limit, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(Descriptor) folder = open_parent(root, path, false);
    g_auto(Descriptor) file =
        folder < 0 ? -1 : openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    return read_descriptor(file, path, limit, error);
}

char *fm_file_read_text_beneath(const char *root, const char *path, gsize limit, GError **error)
{
    g_autoptr(GBytes) content = fm_file_read_beneath(root, path, limit, error);
    return content ? g_strdup(g_bytes_get_data(content, NULL)) : NULL;
}

static bool write_all(int file, const char *data, gsize size)
{
    for (ssize_t done; size > 0; data += done, size -= done) {
        if ((done = write(file, data, size)) < 0)
            return false;
    }
    return true;
}

bool fm_file_write_beneath(const char *root, const char *path, const void *data, gssize size,
                           GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *draft = g_strdup_printf(".draft-%08x%08x", g_random_int(), g_random_int());
    g_auto(Descriptor) folder = open_parent(root, path, true);
    g_auto(Descriptor) file =
        folder < 0 ? -1 : openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 && write_all(file, data, size < 0 ? strlen(data) : (gsize)size) &&
        renameat(folder, draft, folder, name) == 0)
        return true;
    fm_fail_errno(error, "cannot write %s/%s", root, path);
    if (file >= 0)
        unlinkat(folder, draft, 0);
    return false;
}

bool fm_file_write(const char *path, const void *data, gssize size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return fm_file_write_beneath(folder, name, data, size, error);
}

char *fm_file_content_name(GBytes *content)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content);
}

char *fm_file_store(const char *folder, GBytes *content, GError **error)
{
    g_autofree char *name = fm_file_content_name(content);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    gsize size;
    const void *data = g_bytes_get_data(content, &size);
    struct stat status;
    bool present =
        lstat(path, &status) == 0 && S_ISREG(status.st_mode) && (gsize)status.st_size == size;
    if (!present && !fm_file_write_beneath(folder, name, data, (gssize)size, error))
        return NULL;
    return g_steal_pointer(&path);
}

bool fm_folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fm_fail_errno(error, "cannot make %s", path);
}

char *fm_folder_make_unique(const char *parent, const char *prefix, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s-XXXXXX", parent, prefix);
    if (g_mkdir_with_parents(parent, 0777) != 0 || !g_mkdtemp(path)) {
        fm_fail_errno(error, "cannot make a folder in %s", parent);
        return NULL;
    }
    return g_steal_pointer(&path);
}

/* Takes over `descriptor`. */
static void list_folder(int descriptor, const char *prefix, int levels, GPtrArray *paths)
{
    DIR *folder = fdopendir(descriptor);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat status;
        if (g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, ".git") ||
            g_str_has_prefix(name, ".draft-") ||
            fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISREG(status.st_mode)) {
            g_ptr_array_add(paths, g_strconcat(prefix, name, NULL));
        } else if (S_ISDIR(status.st_mode) && levels > 0) {
            g_autofree char *inner = g_strconcat(prefix, name, "/", NULL);
            list_folder(openat(descriptor, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), inner,
                        levels - 1, paths);
        }
    }
    closedir(folder);
}

GPtrArray *fm_folder_list(const char *root, bool deep)
{
    GPtrArray *paths = fm_strings_new();
    list_folder(open(root, O_DIRECTORY | O_CLOEXEC), "", deep ? DEEPEST_FOLDER : 0, paths);
    fm_strings_sort(paths);
    return paths;
}

static void remove_entry(int parent, const char *name, int levels)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return;
    /* Builds leave read-only folders behind. */
    fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    DIR *folder = fdopendir(openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!folder)
        return;
    for (const struct dirent *entry; levels > 0 && (entry = readdir(folder));) {
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            remove_entry(dirfd(folder), entry->d_name, levels - 1);
    }
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void fm_folder_remove(const char *path)
{
    remove_entry(AT_FDCWD, path, DEEPEST_FOLDER);
}

void fm_scratch_free(FmScratch *path)
{
    if (path)
        fm_folder_remove(path);
    g_free(path);
}
