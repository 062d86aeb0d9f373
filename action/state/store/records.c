/* Saves and loads findings, harnesses, rounds, runs, pending inputs and notes. */
#include "state/store/database.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/log.h"

typedef struct {
    const FmRecordType *type;
    GPtrArray *records;
} Collection;

static bool collect_record(sqlite3_stmt *row, void *data, GError **error)
{
    Collection *collection = data;
    void *record = fm_row_record(row, 0, collection->type, error);
    if (record)
        g_ptr_array_add(collection->records, record);
    if (record && collection->type == &fm_finding_type)
        fm_log_add_alias(((FmFinding *)record)->id, ((FmFinding *)record)->alias);
    return record != NULL;
}

/* `sql` takes the first one or two of the texts, or neither. */
static GPtrArray *load(FmStore *store, const FmRecordType *type, const char *sql, const char *first,
                       const char *second, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(type->destroy);
    Collection collection = {type, records};
    bool ok = fm_store_query(store, collect_record, &collection, error, sql,
                             second  ? "tt"
                             : first ? "t"
                                     : "",
                             first, second);
    return ok ? g_steal_pointer(&records) : NULL;
}

void fm_store_use_change(FmStore *store, const char *name)
{
    FM_LOCK_RECURSIVE(&store->lock);
    fm_text_set(&store->change, name ? name : "");
    fm_store_set_note(store, FM_NOTE_CHANGE, store->change);
}

char *fm_store_change(FmStore *store)
{
    FM_LOCK_RECURSIVE(&store->lock);
    return *store->change ? g_strdup(store->change) : NULL;
}

GPtrArray *fm_store_findings(FmStore *store, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    return load(store, &fm_finding_type,
                "SELECT record FROM findings WHERE change = ?1 OR (change = '' AND "
                "id NOT IN (SELECT id FROM findings WHERE change = ?1)) ORDER BY id",
                store->change, NULL, error);
}

GPtrArray *fm_store_default_findings(FmStore *store, GError **error)
{
    return load(store, &fm_finding_type,
                "SELECT record FROM findings WHERE change = '' ORDER BY id", NULL, NULL, error);
}

FmFinding *fm_store_finding(FmStore *store, const char *id, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    g_autofree char *start = g_strstrip(g_ascii_strdown(id, -1));
    g_autoptr(GPtrArray) found = load(
        store, &fm_finding_type,
        "SELECT record FROM findings WHERE ?1 != '' AND (substr(lower(id), 1, length(?1)) = ?1 OR "
        "id IN (SELECT id FROM findings WHERE NOT EXISTS (SELECT 1 FROM findings WHERE id = ?1) "
        "AND substr(json_extract(record, '$.alias'), 1, length(?1)) = ?1)) "
        "ORDER BY lower(id) != ?1, change != ?2, change != '', saved DESC",
        start, store->change, error);
    if (!found)
        return NULL;
    if (found->len == 0) {
        fm_fail(error, FM_ERROR_USAGE,
                "the state has no finding \"%s\". \"fuzzmend findings\" lists them.", id);
        return NULL;
    }
    const FmFinding *first = found->pdata[0];
    FM_EACH(const FmFinding, other, found) {
        if (!g_str_equal(other->id, first->id) && strlen(first->id) > strlen(start)) {
            fm_fail(error, FM_ERROR_USAGE, "\"%s\" could be %s or %s. Give more of the id.", id,
                    first->id, other->id);
            return NULL;
        }
    }
    return g_ptr_array_steal_index(found, 0);
}

/* Paths of this machine mean nothing on the next. */
static void forget_paths(FmHarness *harness)
{
    g_ptr_array_set_size(harness->seeds, 0);
    g_ptr_array_set_size(harness->dictionaries, 0);
}

bool fm_store_save_finding(FmStore *store, const FmFinding *finding, GError **error)
{
    g_autoptr(FmFinding) portable = fm_finding_copy(finding);
    forget_paths(&portable->harness);
    fm_log_add_alias(finding->id, finding->alias);
    FM_EACH(FmOccurrence, occurrence, portable->occurrences) {
        if (occurrence->harness)
            forget_paths(occurrence->harness);
    }
    g_autofree char *record = fm_record_print(&fm_finding_type, portable);
    FM_LOCK_RECURSIVE(&store->lock);
    return fm_store_query(store, NULL, NULL, error, "REPLACE INTO findings VALUES (?, ?, ?, ?)",
                          "ttit", store->change, finding->id, g_get_real_time(), record);
}

bool fm_store_save_findings(FmStore *store, const GPtrArray *findings, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    bool ok = fm_store_script(store, "BEGIN", error);
    for (guint i = 0; ok && i < findings->len; i++)
        ok = fm_store_save_finding(store, findings->pdata[i], error);
    return fm_store_end(store, ok, error);
}

GRecMutex *fm_store_mutex(FmStore *store)
{
    return &store->lock;
}

GPtrArray *fm_store_harnesses(FmStore *store, GError **error)
{
    return load(store, &fm_harness_type, "SELECT record FROM harnesses ORDER BY rowid", NULL, NULL,
                error);
}

bool fm_store_save_harness(FmStore *store, const FmHarness *harness, GError **error)
{
    g_autoptr(FmHarness) portable = fm_harness_copy(harness);
    forget_paths(portable);
    g_autofree char *record = fm_record_print(&fm_harness_type, portable);
    return fm_store_query(store, NULL, NULL, error,
                          "INSERT INTO harnesses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET "
                          "saved = ?2, record = ?3",
                          "tit", harness->name, g_get_real_time(), record);
}

GPtrArray *fm_store_rounds(FmStore *store, GError **error)
{
    return load(store, &fm_round_type, "SELECT record FROM rounds ORDER BY saved", NULL, NULL,
                error);
}

bool fm_store_add_round(FmStore *store, const FmRound *round, GError **error)
{
    FmRound numbered = *round;
    numbered.run = store->run_number;
    g_autofree char *record = fm_record_print(&fm_round_type, &numbered);
    return fm_store_query(store, NULL, NULL, error, "REPLACE INTO rounds VALUES (?, ?)", "it",
                          g_get_real_time(), record);
}

GPtrArray *fm_store_runs(FmStore *store, GError **error)
{
    return load(store, &fm_run_type, "SELECT record FROM runs ORDER BY saved", NULL, NULL, error);
}

static bool write_note(FmStore *store, const char *key, const char *value, GError **error)
{
    return fm_store_query(store, NULL, NULL, error, "REPLACE INTO notes VALUES (?, ?, ?)", "tit",
                          key, g_get_real_time(), value);
}

bool fm_store_save_report(FmStore *store, const FmReport *report, GError **error)
{
    /* These have tables of their own. */
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    FmReport rest = *report;
    rest.findings = rest.rounds = rest.earlier_runs = none;
    g_autofree char *text = fm_record_print(&fm_report_type, &rest);
    FmRun summary = report->run;
    summary.warnings = none;
    g_autofree char *run = fm_record_print(&fm_run_type, &summary);

    FM_LOCK_RECURSIVE(&store->lock);
    bool ok = fm_store_script(store, "BEGIN", error) &&
              write_note(store, FM_NOTE_REPORT, text, error) &&
              fm_store_query(store, NULL, NULL, error, "REPLACE INTO runs VALUES (?, ?, ?)", "iit",
                             g_get_real_time(), (gint64)report->run.number, run) &&
              fm_store_script(store, fm_asset("state/store/prune.sql"), error);
    return fm_store_end(store, ok, error);
}

static bool move_into(GPtrArray *list, GPtrArray *loaded)
{
    if (loaded)
        g_ptr_array_extend_and_steal(list, loaded);
    return loaded != NULL;
}

bool fm_store_fill_report(FmStore *store, FmReport *report, GError **error)
{
    if (!move_into(report->findings, fm_store_findings(store, error)) ||
        !move_into(report->rounds, fm_store_rounds(store, error)) ||
        !move_into(report->earlier_runs, fm_store_runs(store, error)))
        return false;
    /* Shards have the number of the merge that follows them, which speaks for all. */
    int next = report->run.number;
    for (guint i = report->earlier_runs->len; i-- > 0;) {
        int number = ((FmRun *)report->earlier_runs->pdata[i])->number;
        if (number >= next)
            g_ptr_array_remove_index(report->earlier_runs, i);
        next = MIN(next, number);
    }
    fm_report_sort(report);
    return true;
}

FmReport *fm_store_report(FmStore *store, GError **error)
{
    g_autofree char *text = fm_store_note(store, FM_NOTE_REPORT);
    g_autoptr(FmReport) report = fm_record_parse(&fm_report_type, text ? text : "{}", error);
    return report && fm_store_fill_report(store, report, error) ? g_steal_pointer(&report) : NULL;
}

static bool for_each_input(FmStore *store, const char *sql, const char *types, const char *harness,
                           const GPtrArray *inputs, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    bool ok = fm_store_script(store, "BEGIN", error);
    for (guint i = 0; ok && i < inputs->len; i++) {
        g_autofree char *name = fm_file_content_name(inputs->pdata[i]);
        ok = fm_store_query(store, NULL, NULL, error, sql, types, harness, name, inputs->pdata[i]);
    }
    return fm_store_end(store, ok, error);
}

bool fm_store_add_pending(FmStore *store, const char *harness, const GPtrArray *inputs,
                          GError **error)
{
    return for_each_input(store, "INSERT OR IGNORE INTO pending VALUES (?, ?, ?)", "ttb", harness,
                          inputs, error);
}

bool fm_store_remove_pending(FmStore *store, const char *harness, const GPtrArray *inputs,
                             GError **error)
{
    return for_each_input(store, "DELETE FROM pending WHERE harness = ? AND name = ?", "tt",
                          harness, inputs, error);
}

int fm_store_count_pending(FmStore *store, const char *harness)
{
    gint64 count = 0;
    fm_store_query(store, fm_row_integer, &count, NULL,
                   "SELECT count(*) FROM pending WHERE harness = ?", "t", harness);
    return (int)count;
}

static bool collect_input(sqlite3_stmt *row, void *inputs, GError **error G_GNUC_UNUSED)
{
    const void *data = sqlite3_column_blob(row, 0);
    g_ptr_array_add(inputs, g_bytes_new(data, sqlite3_column_bytes(row, 0)));
    return true;
}

GPtrArray *fm_store_pending(FmStore *store, const char *harness, guint most, GError **error)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    bool ok = fm_store_query(store, collect_input, inputs, error,
                             "SELECT input FROM pending WHERE rowid IN "
                             "(SELECT rowid FROM pending WHERE harness = ? ORDER BY rowid LIMIT ?)",
                             "ti", harness, (gint64)most);
    return ok ? g_steal_pointer(&inputs) : NULL;
}

static bool collect_text(sqlite3_stmt *row, void *texts, GError **error G_GNUC_UNUSED)
{
    if (sqlite3_column_text(row, 0))
        g_ptr_array_add(texts, g_strdup((const char *)sqlite3_column_text(row, 0)));
    return true;
}

char *fm_store_note(FmStore *store, const char *key)
{
    g_autoptr(GPtrArray) values = fm_strings_new();
    fm_store_query(store, collect_text, values, NULL, "SELECT value FROM notes WHERE key = ?", "t",
                   key);
    return values->len ? g_ptr_array_steal_index(values, 0) : NULL;
}

void fm_store_set_note(FmStore *store, const char *key, const char *value)
{
    g_autofree char *old = fm_store_note(store, key);
    g_autoptr(GError) error = NULL;
    if (g_strcmp0(old, value) != 0 && !write_note(store, key, value, &error))
        fm_log_warn("%s", error->message);
}

GPtrArray *fm_store_note_keys(FmStore *store, const char *prefix)
{
    GPtrArray *keys = fm_strings_new();
    fm_store_query(store, collect_text, keys, NULL,
                   "SELECT key FROM notes WHERE substr(key, 1, length(?1)) = ?1 AND value IS NOT "
                   "NULL ORDER BY key",
                   "t", prefix);
    return keys;
}
