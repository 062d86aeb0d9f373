#include "state/store/database.h"

#include "base/lock.h"

static bool fail(FmStore *store, GError **error)
{
    bool full = sqlite3_errcode(store->database) == SQLITE_FULL;
    return fm_fail(error, FM_ERROR_FAILED, "the state in %s: %s%s", store->folder,
                   sqlite3_errmsg(store->database), full ? ". Free some disk space." : "");
}

static void bind(sqlite3_stmt *statement, const char *types, va_list values)
{
    for (int index = 1; *types; types++, index++) {
        if (*types == 't') {
            sqlite3_bind_text(statement, index, va_arg(values, const char *), -1, SQLITE_STATIC);
        } else if (*types == 'i') {
            sqlite3_bind_int64(statement, index, va_arg(values, gint64));
        } else if (*types == 'v') {
            sqlite3_bind_value(statement, index, va_arg(values, const sqlite3_value *));
        } else {
            gsize size;
            const void *data = g_bytes_get_data(va_arg(values, GBytes *), &size);
            sqlite3_bind_blob64(statement, index, size ? data : "", size, SQLITE_STATIC);
        }
    }
}

bool fm_store_query(FmStore *store, FmRowFunction each, void *data, GError **error, const char *sql,
                    const char *types, ...)
{
    FM_LOCK_RECURSIVE(&store->lock);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(store, error);
    va_list values;
    va_start(values, types);
    bind(statement, types, values);
    va_end(values);
    int step;
    do
        step = sqlite3_step(statement);
    while (step == SQLITE_ROW && (!each || each(statement, data, error)));
    bool ok = step == SQLITE_DONE || (step != SQLITE_ROW && fail(store, error));
    sqlite3_finalize(statement);
    return ok;
}

bool fm_store_script(FmStore *store, const char *sql, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

bool fm_store_end(FmStore *store, bool ok, GError **error)
{
    if (ok && fm_store_script(store, "COMMIT", error))
        return true;
    fm_store_script(store, "ROLLBACK", NULL);
    return false;
}

bool fm_row_integer(sqlite3_stmt *row, void *data, GError **error G_GNUC_UNUSED)
{
    *(gint64 *)data = sqlite3_column_int64(row, 0);
    return true;
}

static bool is_plain_name(const char *name)
{
    return name && *name && *name != '.' && strlen(name) < 200 &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")];
}

static bool has_plain_names(const FmRecordType *type, const void *record)
{
    const FmFinding *finding = record;
    if (type == &fm_finding_type)
        return is_plain_name(finding->id) &&
               (!finding->harness.name || is_plain_name(finding->harness.name));
    return type != &fm_harness_type || is_plain_name(((const FmHarness *)record)->name);
}

void *fm_row_record(sqlite3_stmt *row, int column, const FmRecordType *type, GError **error)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    g_autoptr(GError) cause = NULL;
    void *record = fm_record_parse(type, text ? text : "", &cause);
    if (record && has_plain_names(type, record))
        return record;
    fm_record_free(type, record);
    fm_fail(error, FM_ERROR_FAILED, "the state has a damaged record: %s",
            cause ? cause->message : "bad name");
    return NULL;
}

char *fm_store_corpus_folder(const FmStore *store, const char *harness)
{
    return g_build_filename(store->folder, "corpus", harness, NULL);
}
