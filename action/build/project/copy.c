#include "build/project/copy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "record/paths.h"

#define MOST_ENTRIES 500000
#define LARGEST_FILE ((gint64)(256 * FM_MIB))

FM_DEFINE_RECORD(FmEntry, fm_entry, FM_FIELD(FmEntry, path, STRING),
                 FM_FIELD(FmEntry, link, STRING), FM_FIELD(FmEntry, digest, STRING),
                 FM_FIELD(FmEntry, size, INT64), FM_FIELD(FmEntry, modified, INT64),
                 FM_FIELD(FmEntry, changed, INT64), FM_FIELD(FmEntry, mode, INT));

typedef struct {
    const char *root;
    const GPtrArray *leave_out;
    bool verbatim;
    GPtrArray *entries;
} Walk;

static gint64 microseconds(struct timespec time)
{
    return time.tv_sec * G_TIME_SPAN_SECOND + time.tv_nsec / 1000;
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_leftover(const char *file, const char *name, bool is_folder)
{
    static const char *const names[] = {
        ".git",  ".hg",   ".svn",           ".fuzzmend",     "CMakeFiles",   "CMakeCache.txt",
        ".libs", ".deps", "autom4te.cache", "config.status", "config.cache", NULL};
    if (g_strv_contains(names, name))
        return true;
    if (is_folder)
        return holds(file, "meson-private") ||
               (holds(file, "CMakeCache.txt") && !holds(file, "CMakeLists.txt"));
    if (g_str_has_suffix(name, ".d")) {
        g_autofree char *object = g_strdup_printf("%.*so", (int)strlen(file) - 1, file);
        return g_file_test(object, G_FILE_TEST_EXISTS);
    }
    return g_str_has_suffix(name, ".lo") || g_str_has_suffix(name, ".la") ||
           g_str_has_suffix(name, ".gch");
}

/* A relative target for a symlink that stays in the tree, or NULL. */
static char *confine_link(const char *root, const char *path, const char *file)
{
    g_autofree char *real = realpath(file, NULL);
    g_autofree char *written = g_file_read_link(file, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    /* A dangling link may name something that the build will make. */
    g_autofree char *end = real ? g_strdup(real) : g_canonicalize_filename(written ?: "/", folder);
    const char *inside = g_str_equal(root, end) ? "." : fm_path_below(root, end);
    if (!inside)
        return NULL;
    GString *target = g_string_new(inside);
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        g_string_prepend(target, "../");
    return g_string_free(target, false);
}

static FmEntry *describe(const Walk *walk, const char *path, const char *name)
{
    g_autofree char *file = g_build_filename(walk->root, path, NULL);
    struct stat status;
    if (lstat(file, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)))
        return NULL;
    if (!walk->verbatim &&
        (status.st_size > LARGEST_FILE || is_leftover(file, name, S_ISDIR(status.st_mode)) ||
         (walk->leave_out && fm_strings_contain(walk->leave_out, file))))
        return NULL;
    g_autoptr(FmEntry) entry = fm_entry_new();
    entry->path = g_strdup(path);
    entry->mode = (int)status.st_mode;
    entry->size = status.st_size;
    entry->modified = microseconds(status.st_mtim);
    entry->changed = microseconds(status.st_ctim);
    if (S_ISLNK(status.st_mode)) {
        entry->link =
            walk->verbatim ? g_file_read_link(file, NULL) : confine_link(walk->root, path, file);
        return entry->link ? g_steal_pointer(&entry) : NULL;
    }
    return access(file, R_OK) == 0 ? g_steal_pointer(&entry) : NULL;
}

static void walk_folder(const Walk *walk, const char *path)
{
    g_autofree char *folder = g_build_filename(walk->root, path, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name;
         listing && walk->entries->len <= MOST_ENTRIES && (name = g_dir_read_name(listing));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        FmEntry *entry = describe(walk, child, name);
        if (!entry)
            continue;
        g_ptr_array_add(walk->entries, entry);
        if (S_ISDIR(entry->mode))
            walk_folder(walk, child);
    }
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp((*(FmEntry *const *)a)->path, (*(FmEntry *const *)b)->path);
}

const FmEntry *fm_copy_find(const GPtrArray *entries, const char *path)
{
    const FmEntry *key = &(FmEntry){.path = (char *)path};
    FmEntry **found = path && entries->len > 0 ? bsearch(&key, entries->pdata, entries->len,
                                                         sizeof(gpointer), compare_paths)
                                               : NULL;
    return found ? *found : NULL;
}

static char *digest_of(const char *root, const FmEntry *entry, const FmEntry *earlier)
{
    if (entry->link)
        return g_strdup(entry->link);
    if (earlier && earlier->size == entry->size && earlier->modified == entry->modified &&
        earlier->changed == entry->changed)
        return g_strdup(earlier->digest);
    g_autoptr(GBytes) content = fm_file_read_beneath(root, entry->path, FM_LIMIT_SOURCE_FILE, NULL);
    return content ? fm_file_content_name(content)
                   : g_strdup_printf("%" G_GINT64_FORMAT, entry->modified);
}

GPtrArray *fm_copy_survey(const char *source, const GPtrArray *leave_out, const GPtrArray *earlier,
                          GError **error)
{
    g_autofree char *root = realpath(source, NULL);
    if (!root) {
        fm_fail_errno(error, "cannot read %s", source);
        return NULL;
    }
    g_autoptr(GPtrArray) real_leave_out = fm_strings_new();
    for (guint i = 0; leave_out && i < leave_out->len; i++)
        g_ptr_array_add(real_leave_out,
                        realpath(leave_out->pdata[i], NULL) ?: g_strdup(leave_out->pdata[i]));
    g_autoptr(GPtrArray) entries = fm_entry_list_new();
    walk_folder(&(Walk){root, real_leave_out, false, entries}, "");
    if (entries->len > MOST_ENTRIES) {
        fm_fail(error, FM_ERROR_USAGE,
                "%s holds more than %d files. Name the project's own folder.", source,
                MOST_ENTRIES);
        return NULL;
    }
    g_ptr_array_sort(entries, compare_paths);
    FM_EACH(FmEntry, entry, entries)
        if (!S_ISDIR(entry->mode))
            entry->digest = digest_of(root, entry, fm_copy_find(earlier, entry->path));
    return g_steal_pointer(&entries);
}

/* Either may be NULL. */
static FmTreeChange change_of(const FmEntry *before, const FmEntry *after)
{
    const FmEntry *entry = after ? after : before;
    bool same_kind = before && after && before->mode == after->mode;
    if (same_kind ? g_strcmp0(before->digest, after->digest) == 0 : S_ISDIR(entry->mode))
        return FM_CHANGE_NONE;
    if (entry->link || entry->size > (gint64)FM_LIMIT_SOURCE_FILE)
        return FM_CHANGE_LAYOUT;
    if (fm_path_is_source(entry->path) || fm_path_is_header(entry->path))
        return same_kind ? FM_CHANGE_CODE : FM_CHANGE_LAYOUT;
    return fm_path_is_inert(entry->path) ? FM_CHANGE_INERT : FM_CHANGE_LAYOUT;
}

FmTreeChange fm_copy_compare(const GPtrArray *earlier, const GPtrArray *entries)
{
    FmTreeChange most = FM_CHANGE_NONE;
    FM_EACH(const FmEntry, entry, entries) {
        FmTreeChange change = change_of(fm_copy_find(earlier, entry->path), entry);
        most = MAX(most, change);
    }
    FM_EACH(const FmEntry, entry, earlier) {
        FmTreeChange change = change_of(entry, fm_copy_find(entries, entry->path));
        most = MAX(most, change);
    }
    return most;
}

static bool is_compiled(int descriptor)
{
    char magic[4];
    return pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
           (memcmp(magic, "\177ELF", sizeof magic) == 0 ||
            memcmp(magic, "!<ar", sizeof magic) == 0);
}

/* With `age`, objects and programs are dated 1970, so that make compiles their sources again. */
static bool copy_file(const char *from, const char *to, const FmEntry *entry, bool age)
{
    int in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (in < 0)
        return false;
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (entry->mode & 0755) | 0600);
    ssize_t sent = -1;
    while (out >= 0 && (sent = sendfile(out, in, NULL, LARGEST_FILE)) > 0)
        continue;
    gint64 when =
        age && is_compiled(in) ? G_TIME_SPAN_SECOND : MAX(entry->modified, 2 * G_TIME_SPAN_SECOND);
    struct timespec time = {when / G_TIME_SPAN_SECOND, when % G_TIME_SPAN_SECOND * 1000};
    bool copied = sent == 0 && futimens(out, (struct timespec[]){time, time}) == 0;
    close(in);
    return out >= 0 && close(out) == 0 && copied;
}

static bool copy_entries(const char *source, const GPtrArray *entries, const char *copy, bool age,
                         GError **error)
{
    fm_folder_remove(copy);
    if (mkdir(copy, 0755) != 0)
        return fm_fail_errno(error, "cannot make %s", copy);
    FM_EACH(const FmEntry, entry, entries) {
        g_autofree char *from = g_build_filename(source, entry->path, NULL);
        g_autofree char *to = g_build_filename(copy, entry->path, NULL);
        bool copied = S_ISDIR(entry->mode) ? mkdir(to, 0755) == 0
                      : entry->link        ? symlink(entry->link, to) == 0
                                           : copy_file(from, to, entry, age);
        if (!copied)
            return fm_fail_errno(error, "cannot copy %s to %s", from, copy);
    }
    return true;
}

bool fm_copy_afresh(const char *source, const GPtrArray *entries, const char *copy, GError **error)
{
    return copy_entries(source, entries, copy, true, error);
}

bool fm_copy_verbatim(const char *folder, const char *copy, GError **error)
{
    g_autoptr(GPtrArray) entries = fm_entry_list_new();
    walk_folder(&(Walk){folder, NULL, true, entries}, "");
    return copy_entries(folder, entries, copy, false, error);
}

bool fm_copy_update(const char *source, const GPtrArray *earlier, const GPtrArray *entries,
                    const char *copy, GError **error)
{
    FM_EACH(const FmEntry, entry, earlier) {
        if (!entry->digest || fm_copy_find(entries, entry->path))
            continue;
        /* Reading it proves that the build put no symlink on the way. */
        g_autoptr(GBytes) gone =
            fm_file_read_beneath(copy, entry->path, FM_LIMIT_SOURCE_FILE, NULL);
        g_autofree char *file = g_build_filename(copy, entry->path, NULL);
        if (gone)
            unlink(file);
    }
    FM_EACH(const FmEntry, entry, entries) {
        if (change_of(fm_copy_find(earlier, entry->path), entry) == FM_CHANGE_NONE)
            continue;
        g_autoptr(GBytes) content =
            fm_file_read_beneath(source, entry->path, FM_LIMIT_SOURCE_FILE, error);
        if (!content || !fm_file_write_beneath(copy, entry->path, g_bytes_get_data(content, NULL),
                                               g_bytes_get_size(content), error))
            return false;
    }
    return true;
}
