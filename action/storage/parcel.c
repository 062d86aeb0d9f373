#include "storage/parcel.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "storage/seal.h"

#define DATABASE_LIMIT (512 * FM_MIB)
#define FILES_LIMIT 1000000
#define BYTES_LIMIT (12000 * FM_MIB)
#define SEALED_LIMIT 8
/* What a file costs beside its content, so that many small ones are bounded too. */
#define FILE_OVERHEAD 512

typedef struct {
    const char *name;
    gsize size;
} Input;

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}

static bool is_input(const char *name)
{
    return g_str_has_prefix(name, "corpus/") &&
           matches("^corpus/(?!\\.\\.?/)[A-Za-z0-9_.-]{1,200}/[0-9a-f]{40}\\z", name);
}

static bool is_sealed(const char *name)
{
    return g_str_has_prefix(name, "sealed/") && matches("^sealed/[0-9a-f]{40}\\z", name);
}

static GBytes *export_database(FmStore *store, bool with_findings, GError **error)
{
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "fuzzmend-state", error);
    if (!scratch)
        return NULL;
    g_autofree char *file = g_build_filename(scratch, FM_STORE_DATABASE, NULL);
    return fm_store_export(store, file, with_findings, error)
               ? fm_file_read(file, DATABASE_LIMIT - FM_KIB, error)
               : NULL;
}

static bool send_databases(const FmParcel *parcel, FmParcelSink sink, void *data, GError **error)
{
    bool seals = parcel->secret && !parcel->without_findings;
    g_autoptr(GBytes) open =
        export_database(parcel->store, !seals && !parcel->without_findings, error);
    if (!open || !sink(FM_STORE_DATABASE, open, data, error))
        return false;
    if (!seals)
        return true;
    g_autoptr(GBytes) whole = export_database(parcel->store, true, error);
    g_autoptr(GBytes) sealed = whole ? fm_seal(whole, parcel->secret, error) : NULL;
    if (!sealed)
        return false;
    g_autofree char *hash = fm_file_content_name(sealed);
    g_autofree char *name = g_strconcat("sealed/", hash, NULL);
    return sink(name, sealed, data, error);
}

static bool send_file(const FmParcel *parcel, const char *name, FmParcelSink sink, void *data,
                      GError **error)
{
    g_autoptr(GBytes) content =
        fm_file_read_beneath(fm_store_folder(parcel->store), name, DATABASE_LIMIT, error);
    return content && sink(name, content, data, error);
}

static int compare_sizes(const void *left, const void *right)
{
    const Input *a = left, *b = right;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size)
                              : strcmp(a->name, b->name);
}

static GArray *inputs_by_size(const char *folder, const GPtrArray *names)
{
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(Input));
    FM_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (is_input(name) && lstat(path, &status) == 0)
            g_array_append_vals(inputs, &(Input){name, status.st_size}, 1);
    }
    g_array_sort(inputs, compare_sizes);
    return inputs;
}

bool fm_parcel_send(FmParcel *parcel, FmParcelSink sink, void *data, GError **error)
{
    if (!send_databases(parcel, sink, data, error))
        return false;
    const char *folder = fm_store_folder(parcel->store);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, true);
    FmParcelCounts *sent = &parcel->sent;
    *sent = (FmParcelCounts){0};
    FM_EACH(const char, name, names) {
        if (is_sealed(name) && ++sent->locked <= SEALED_LIMIT &&
            !send_file(parcel, name, sink, data, error))
            return false;
    }

    g_autoptr(GArray) inputs = inputs_by_size(folder, names);
    for (guint i = 0; i < inputs->len; i++) {
        Input input = g_array_index(inputs, Input, i);
        gsize cost = sent->corpus_bytes + input.size + (gsize)(i + 1) * FILE_OVERHEAD;
        if (cost > parcel->corpus_limit || input.size > FM_LIMIT_INPUT || i >= FILES_LIMIT / 2)
            break;
        if (!send_file(parcel, input.name, sink, data, error))
            return false;
        sent->corpus_files++;
        sent->corpus_bytes += input.size;
    }
    sent->left_out = (int)inputs->len - sent->corpus_files;
    return true;
}

bool fm_parcel_admit(FmParcel *parcel, const char *name, gsize size, GError **error)
{
    bool is_database = g_str_equal(name, FM_STORE_DATABASE) || is_sealed(name);
    if (!is_database && !is_input(name))
        return fm_fail(error, FM_ERROR_USAGE, "\"%.200s\" is no part of a state", name);
    gsize limit = is_database ? DATABASE_LIMIT : FM_LIMIT_INPUT;
    if (size > limit)
        return fm_fail(error, FM_ERROR_USAGE, "%s is past the limit of %zu MiB", name,
                       limit / FM_MIB);
    parcel->bytes_admitted += size;
    if (++parcel->files_admitted > FILES_LIMIT || parcel->bytes_admitted > BYTES_LIMIT)
        return fm_fail(error, FM_ERROR_USAGE, "it is past the limit of %d files or %zu MiB",
                       FILES_LIMIT, BYTES_LIMIT / FM_MIB);
    return true;
}

static bool write_beneath(const char *root, const char *name, GBytes *content, GError **error)
{
    gsize size;
    const void *data = g_bytes_get_data(content, &size);
    return fm_file_write_beneath(root, name, size ? data : "", (gssize)size, error);
}

/* The copy is opened for writing, so that all that is sound in a damaged one is kept. */
static bool merge_database(FmStore *store, GBytes *content, GError **error)
{
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "fuzzmend-state", error);
    if (!scratch || !write_beneath(scratch, FM_STORE_DATABASE, content, error))
        return false;
    g_autoptr(FmStore) other = fm_store_open(scratch, FM_STORE_WRITE, error);
    return other && fm_store_merge(store, other, error);
}

static bool receive_sealed(FmParcel *parcel, const char *name, GBytes *content, GError **error)
{
    const char *folder = fm_store_folder(parcel->store);
    g_autoptr(GBytes) database = parcel->secret ? fm_unseal(content, parcel->secret) : NULL;
    if (!database) {
        parcel->received.locked++;
        return write_beneath(folder, name, content, error);
    }
    parcel->received.unlocked++;
    return merge_database(parcel->store, database, error);
}

bool fm_parcel_receive(FmParcel *parcel, const char *name, GBytes *content, GError **error)
{
    if (g_str_equal(name, FM_STORE_DATABASE))
        return merge_database(parcel->store, content, error);
    if (is_sealed(name))
        return receive_sealed(parcel, name, content, error);
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    g_autofree char *folder = fm_store_corpus_folder(parcel->store, parts[1]);
    g_autofree char *stored = fm_file_store(folder, content, error);
    parcel->received.corpus_files += stored != NULL;
    parcel->received.corpus_bytes += g_bytes_get_size(content);
    return stored != NULL;
}
