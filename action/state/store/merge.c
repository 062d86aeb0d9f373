/* Folds one state into another. */
#include "state/store/database.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"

typedef struct {
    FmFinding *finding;
    gint64 saved;
} Version;

typedef struct Table Table;
typedef struct {
    FmStore *store;
    const Table *table;
    bool salvage;
} Merge;

/* The last column of `select` is the record, where the table has a `type`. */
struct Table {
    const char *select;
    const char *insert;
    const FmRecordType *type;
};

static const Table tables[] = {
    {"SELECT change, id, saved, record FROM findings", "REPLACE INTO findings VALUES (?, ?, ?, ?)",
     &fm_finding_type},
    {"SELECT name, saved, record FROM harnesses",
     "INSERT INTO harnesses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET saved = ?2, record = ?3 "
     "WHERE saved < ?2",
     &fm_harness_type},
    {"SELECT saved, number, record FROM runs", "INSERT OR IGNORE INTO runs VALUES (?, ?, ?)",
     &fm_run_type},
    {"SELECT saved, record FROM rounds",
     "INSERT INTO rounds SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM rounds WHERE saved = ?1)",
     &fm_round_type},
    {"SELECT harness, name, input FROM pending", "INSERT OR IGNORE INTO pending VALUES (?, ?, ?)"},
    {"SELECT key, saved, value FROM notes", "INSERT INTO notes VALUES (?1, ?2, ?3) ON CONFLICT DO "
                                            "UPDATE SET saved = ?2, value = ?3 WHERE saved < ?2"},
};

static bool read_version(sqlite3_stmt *row, void *data, GError **error)
{
    Version *version = data;
    *version =
        (Version){fm_row_record(row, 1, &fm_finding_type, error), sqlite3_column_int64(row, 0)};
    return version->finding != NULL;
}

static guint shared_history(const FmFinding *a, const FmFinding *b)
{
    guint count = 0;
    for (; count < MIN(a->history->len, b->history->len); count++) {
        const FmEvent *first = a->history->pdata[count], *second = b->history->pdata[count];
        if (g_strcmp0(first->time, second->time) != 0 || g_strcmp0(first->what, second->what) != 0)
            break;
    }
    return count;
}

static const char *last_commit(const FmFinding *finding)
{
    const GPtrArray *history = finding->history;
    return history->len ? ((const FmEvent *)history->pdata[history->len - 1])->commit : NULL;
}

/* What two shards of one commit saw: a crash outweighs a clean replay, and a patch its absence. */
static int weight(const FmFinding *finding)
{
    return 8 * (finding->status != FM_STATUS_FIXED) + 4 * !fm_finding_is_doubtful(finding) +
           2 * (finding->introduced == FM_INTRODUCED_YES) + (finding->patch != NULL);
}

static bool supersedes(Version theirs, Version ours)
{
    /* What came back from GitHub says less than any record of the same finding. */
    if (theirs.finding->recalled != ours.finding->recalled &&
        theirs.finding->history->len + ours.finding->history->len > 0 &&
        (theirs.finding->recalled ? theirs : ours).finding->history->len == 0)
        return ours.finding->recalled;
    guint shared = shared_history(theirs.finding, ours.finding);
    bool they_went_on = theirs.finding->history->len > shared;
    bool we_went_on = ours.finding->history->len > shared;
    if (they_went_on != we_went_on)
        return they_went_on;
    int lead = weight(theirs.finding) - weight(ours.finding);
    if (they_went_on && lead != 0 &&
        g_strcmp0(last_commit(theirs.finding), last_commit(ours.finding)) == 0)
        return lead > 0;
    return theirs.saved > ours.saved;
}

static bool is_outdated(FmStore *store, sqlite3_stmt *row, FmFinding *finding)
{
    Version ours = {NULL, 0};
    fm_store_query(store, read_version, &ours, NULL,
                   "SELECT saved, record FROM findings WHERE change = ? AND id = ?", "vv",
                   sqlite3_column_value(row, 0), sqlite3_column_value(row, 1));
    bool outdated =
        ours.finding && !supersedes((Version){finding, sqlite3_column_int64(row, 2)}, ours);
    fm_finding_free(ours.finding);
    return outdated;
}

static bool merge_row(sqlite3_stmt *row, void *data, GError **error)
{
    const Merge *merge = data;
    const FmRecordType *type = merge->table->type;
    int columns = sqlite3_column_count(row);
    if (type) {
        void *record = fm_row_record(row, columns - 1, type, merge->salvage ? NULL : error);
        if (!record)
            return merge->salvage;
        bool outdated = type == &fm_finding_type && is_outdated(merge->store, row, record);
        fm_record_free(type, record);
        if (outdated)
            return true;
    }
    sqlite3_value *values[4] = {NULL};
    for (int column = 0; column < columns; column++)
        values[column] = sqlite3_column_value(row, column);
    return fm_store_query(merge->store, NULL, NULL, error, merge->table->insert,
                          &"vvvv"[4 - columns], values[0], values[1], values[2], values[3]);
}

bool fm_store_merge_rows(FmStore *store, FmStore *other, bool salvage, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    bool ok = fm_store_script(store, "BEGIN", error);
    for (gsize i = 0; ok && i < G_N_ELEMENTS(tables); i++) {
        Merge merge = {store, &tables[i], salvage};
        ok = fm_store_query(other, merge_row, &merge, salvage ? NULL : error, tables[i].select,
                            "") ||
             salvage;
    }
    return fm_store_end(store, ok, error);
}

static bool merge_corpora(const FmStore *store, const FmStore *other, GError **error)
{
    g_autoptr(GPtrArray) paths = fm_folder_list(other->folder, true);
    FM_EACH(const char, path, paths) {
        g_auto(GStrv) parts = g_strsplit(path, "/", -1);
        if (g_strv_length(parts) != 3 || !g_str_equal(parts[0], "corpus"))
            continue;
        g_autoptr(GBytes) input = fm_file_read_beneath(other->folder, path, FM_LIMIT_INPUT, NULL);
        g_autofree char *folder = fm_store_corpus_folder(store, parts[1]);
        g_autofree char *stored = input ? fm_file_store(folder, input, error) : NULL;
        if (input && !stored)
            return false;
    }
    return true;
}

bool fm_store_merge(FmStore *store, FmStore *other, GError **error)
{
    if (!merge_corpora(store, other, error) || !fm_store_merge_rows(store, other, false, error))
        return false;
    store->run_number = MAX(store->run_number, other->run_number);
    return true;
}
