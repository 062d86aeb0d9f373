#include "state/bundle.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"
#include "crypto/encrypt.h"
#include "oracle/disclosure.h"
#include "oracle/verdict.h"
#include "report/output.h"

#define DATABASE_LIMIT (512 * FM_MIB)
#define FILES_LIMIT 1000000
#define BYTES_LIMIT (12000 * FM_MIB)
#define ENCRYPTED_LIMIT 8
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

static bool is_encrypted(const char *name)
{
    return g_str_has_prefix(name, "sealed/") && matches("^sealed/[0-9a-f]{40}\\z", name);
}

static FmFinding *keep_none(const FmFinding *finding G_GNUC_UNUSED,
                            bool of_default_branch G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return NULL;
}

/* All that the gate needs of a finding, and nothing that tells it from any other. */
static FmFinding *keep_outline(const FmFinding *finding)
{
    FmFinding *outline = fm_finding_new();
    outline->id = g_strdup(finding->alias);
    outline->alias = g_strdup(finding->alias);
    outline->status = finding->status;
    outline->introduced = finding->introduced;
    outline->reported = finding->reported;
    outline->evidence.was_clean = fm_verdict_accuses(finding->rule_verdict);
    fm_verdict_apply(outline);
    return outline;
}

static FmFinding *keep_public(const FmFinding *finding, bool of_default_branch, void *data)
{
    FmStateBundle *bundle = data;
    if (!fm_disclosure_withholds(finding, of_default_branch) && !finding->duplicate_of)
        return fm_finding_copy(finding);
    bundle->sent.withheld += fm_finding_is_open(finding);
    return bundle->for_merge && finding->alias && !finding->duplicate_of ? keep_outline(finding)
                                                                         : NULL;
}

/* The last run's report as anybody may see it, without what has tables of its own. */
static FmReport *public_report(FmStore *store)
{
    g_autoptr(FmReport) report = fm_store_report(store, NULL);
    if (!report)
        return NULL;
    fm_disclosure_apply(report);
    FmReport *redacted = fm_output_redact(report);
    g_ptr_array_set_size(redacted->findings, 0);
    g_ptr_array_set_size(redacted->rounds, 0);
    g_ptr_array_set_size(redacted->earlier_runs, 0);
    return redacted;
}

static GBytes *export_database(FmStateBundle *bundle, FmFindingFilter *filter, GError **error)
{
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "fuzzmend-state", error);
    if (!scratch)
        return NULL;
    g_autofree char *file = g_build_filename(scratch, FM_STORE_DATABASE, NULL);
    g_autoptr(FmReport) report =
        filter == keep_public && bundle->for_merge ? public_report(bundle->store) : NULL;
    return fm_store_export(bundle->store, file, filter, bundle, report, error)
               ? fm_file_read(file, DATABASE_LIMIT - FM_KIB, error)
               : NULL;
}

/* The encrypted one goes first, since its runs and rounds say more, and the first to arrive stay.
 */
static bool send_databases(FmStateBundle *bundle, FmStateBundleSink sink, void *data,
                           GError **error)
{
    bool seals = bundle->secret && !bundle->without_findings;
    if (seals) {
        g_autoptr(GBytes) whole = export_database(bundle, NULL, error);
        g_autoptr(GBytes) encrypted = whole ? fm_encrypt(whole, bundle->secret, error) : NULL;
        g_autofree char *hash = encrypted ? fm_file_content_name(encrypted) : NULL;
        g_autofree char *name = g_strconcat("sealed/", hash, NULL);
        if (!encrypted || !sink(name, encrypted, data, error))
            return false;
    }
    g_autoptr(GBytes) open = export_database(bundle,
                                             seals || bundle->without_findings ? keep_none
                                             : bundle->is_public               ? keep_public
                                                                               : NULL,
                                             error);
    return open && sink(FM_STORE_DATABASE, open, data, error);
}

/* The corpus files that meet a memory error, where one is withheld or waits for triage. */
static GHashTable *find_triggers(const FmStateBundle *bundle)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) keys = fm_store_note_keys(bundle->store, FM_NOTE_TRIGGERS);
    g_autoptr(GPtrArray) findings =
        bundle->is_public ? fm_store_findings(bundle->store, NULL) : NULL;
    bool matters = false;
    for (guint i = 0; findings && i < findings->len; i++) {
        const FmFinding *finding = findings->pdata[i];
        matters |= fm_finding_is_open(finding) && fm_disclosure_withholds(finding, true);
    }
    FM_EACH(const char, key, keys) {
        const char *rest = key + strlen(FM_NOTE_TRIGGERS);
        g_autofree char *harness = g_strndup(rest, strcspn(rest, "/"));
        g_autofree char *text = fm_store_note(bundle->store, key);
        g_auto(GStrv) files = g_strsplit(text, " ", -1);
        for (char **file = files; *file; file++) {
            if (matters ||
                (bundle->is_public && fm_store_count_pending(bundle->store, harness) > 0))
                g_hash_table_add(names, g_build_filename("corpus", harness, *file, NULL));
        }
    }
    return names;
}

static bool send_file(const FmStateBundle *bundle, const char *name, FmStateBundleSink sink,
                      void *data, GError **error)
{
    g_autoptr(GBytes) content =
        fm_file_read_beneath(fm_store_folder(bundle->store), name, DATABASE_LIMIT, error);
    return content && sink(name, content, data, error);
}

static int compare_sizes(const void *left, const void *right)
{
    const Input *a = left, *b = right;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size)
                              : strcmp(a->name, b->name);
}

static GArray *inputs_by_size(const FmStateBundle *bundle, const char *folder,
                              const GPtrArray *names)
{
    g_autoptr(GHashTable) triggers = find_triggers(bundle);
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(Input));
    FM_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (is_input(name) && !g_hash_table_contains(triggers, name) && lstat(path, &status) == 0 &&
            status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 >= bundle->since)
            g_array_append_vals(inputs, &(Input){name, status.st_size}, 1);
    }
    g_array_sort(inputs, compare_sizes);
    return inputs;
}

bool fm_state_bundle_send(FmStateBundle *bundle, FmStateBundleSink sink, void *data, GError **error)
{
    const char *folder = fm_store_folder(bundle->store);
    g_autoptr(GPtrArray) names = fm_folder_list(folder, true);
    FmStateBundleCounts *sent = &bundle->sent;
    *sent = (FmStateBundleCounts){0};
    FM_EACH(const char, name, names) {
        if (is_encrypted(name) && ++sent->locked <= ENCRYPTED_LIMIT &&
            !send_file(bundle, name, sink, data, error))
            return false;
    }

    if (!send_databases(bundle, sink, data, error))
        return false;
    g_autoptr(GArray) inputs = inputs_by_size(bundle, folder, names);
    for (guint i = 0; i < inputs->len; i++) {
        Input input = g_array_index(inputs, Input, i);
        gsize cost = sent->corpus_bytes + input.size + (gsize)(i + 1) * FILE_OVERHEAD;
        if (cost > bundle->corpus_limit || input.size > FM_LIMIT_INPUT || i >= FILES_LIMIT / 2)
            break;
        if (!send_file(bundle, input.name, sink, data, error))
            return false;
        sent->corpus_files++;
        sent->corpus_bytes += input.size;
    }
    sent->left_out = (int)inputs->len - sent->corpus_files;
    return true;
}

bool fm_state_bundle_admit(FmStateBundle *bundle, const char *name, gsize size, GError **error)
{
    bool is_database = g_str_equal(name, FM_STORE_DATABASE) || is_encrypted(name);
    if (!is_database && !is_input(name))
        return fm_fail(error, FM_ERROR_USAGE, "\"%.200s\" is no part of a state", name);
    gsize limit = is_database ? DATABASE_LIMIT : FM_LIMIT_INPUT;
    if (size > limit)
        return fm_fail(error, FM_ERROR_USAGE, "%s is past the limit of %zu MiB", name,
                       limit / FM_MIB);
    bundle->bytes_admitted += size;
    if (++bundle->files_admitted > FILES_LIMIT || bundle->bytes_admitted > BYTES_LIMIT)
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

static bool receive_encrypted(FmStateBundle *bundle, const char *name, GBytes *content,
                              GError **error)
{
    const char *folder = fm_store_folder(bundle->store);
    g_autoptr(GBytes) database = bundle->secret ? fm_encrypt_open(content, bundle->secret) : NULL;
    if (!database) {
        bundle->received.locked++;
        return write_beneath(folder, name, content, error);
    }
    bundle->received.unlocked++;
    return merge_database(bundle->store, database, error);
}

bool fm_state_bundle_receive(FmStateBundle *bundle, const char *name, GBytes *content,
                             GError **error)
{
    if (g_str_equal(name, FM_STORE_DATABASE))
        return merge_database(bundle->store, content, error);
    if (is_encrypted(name))
        return receive_encrypted(bundle, name, content, error);
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    g_autofree char *folder = fm_store_corpus_folder(bundle->store, parts[1]);
    g_autofree char *stored = fm_file_store(folder, content, error);
    bundle->received.corpus_files += stored != NULL;
    bundle->received.corpus_bytes += g_bytes_get_size(content);
    return stored != NULL;
}
