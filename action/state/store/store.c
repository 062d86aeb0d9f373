/* Opens a state: locks it, checks it, migrates it, and sets it aside if it is damaged. */
#include "state/store/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/log.h"

#define BUSY_MILLISECONDS 10000
#define LONGEST_VALUE (256 << 20)

static FmStore *store_new(const char *folder)
{
    FmStore *store = g_new0(FmStore, 1);
    store->folder = g_strdup(folder);
    store->folder_lock = -1;
    store->change = g_strdup("");
    g_rec_mutex_init(&store->lock);
    return store;
}

void fm_store_close(FmStore *store)
{
    if (!store)
        return;
    sqlite3_close(store->database);
    if (store->folder_lock >= 0)
        close(store->folder_lock);
    g_rec_mutex_clear(&store->lock);
    g_free(store->folder);
    g_free(store->mark);
    g_free(store->change);
    g_free(store);
}

static char *database_path(const FmStore *store)
{
    return g_build_filename(store->folder, FM_STORE_DATABASE, NULL);
}

/* A state may come from a cache that others can write, so its schema may run nothing. */
static bool connect_to(FmStore *store, const char *path, int flags, GError **error)
{
    sqlite3_close(g_steal_pointer(&store->database));
    if (sqlite3_open_v2(path, &store->database, SQLITE_OPEN_READWRITE | flags, NULL) != SQLITE_OK)
        return fm_fail(error, FM_ERROR_FAILED, "cannot open %s: %s", path,
                       sqlite3_errmsg(store->database));
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_limit(store->database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    return true;
}

static bool migrate(FmStore *store, const GPtrArray *migrations, gint64 version, GError **error)
{
    for (; version < migrations->len; version++) {
        g_autofree char *script =
            g_strdup_printf("BEGIN; %s; PRAGMA user_version = %d",
                            fm_asset(migrations->pdata[version]), (int)version + 1);
        if (!fm_store_end(store, fm_store_script(store, script, error), error))
            return false;
    }
    return true;
}

static bool is_ok_row(sqlite3_stmt *row, void *data G_GNUC_UNUSED, GError **error)
{
    return g_strcmp0((const char *)sqlite3_column_text(row, 0), "ok") == 0 ||
           fm_fail(error, FM_ERROR_FAILED, "its pages do not fit together");
}

static bool is_record_row(sqlite3_stmt *row, void *type, GError **error)
{
    void *record = fm_row_record(row, 0, type, error);
    fm_record_free(type, record);
    return record != NULL;
}

static bool is_sound(FmStore *store, GError **error)
{
    static const struct {
        const char *sql;
        FmRowFunction check;
        const FmRecordType *type;
    } probes[] = {
        {"PRAGMA quick_check(1)", is_ok_row},
        {"SELECT record, change, id, saved FROM findings", is_record_row, &fm_finding_type},
        {"SELECT record, name, saved FROM harnesses", is_record_row, &fm_harness_type},
        {"SELECT record, number, saved FROM runs", is_record_row, &fm_run_type},
        {"SELECT record, saved FROM rounds", is_record_row, &fm_round_type},
        {"SELECT harness, name, input, key, saved, value FROM pending, notes LIMIT 0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(probes); i++) {
        if (!fm_store_query(store, probes[i].check, (void *)probes[i].type, error, probes[i].sql,
                            ""))
            return false;
    }
    return true;
}

/* Damage, unlike a full disk or a missing permission, does not pass. */
static bool is_damage(const FmStore *store)
{
    int code = sqlite3_errcode(store->database);
    return code == SQLITE_OK || code == SQLITE_ERROR || code == SQLITE_CORRUPT ||
           code == SQLITE_NOTADB || code == SQLITE_TOOBIG;
}

static bool start_afresh(FmStore *store, const GPtrArray *migrations, const char *cause,
                         GError **error)
{
    g_autofree char *path = database_path(store);
    g_autofree char *aside =
        g_strdup_printf("%s.damaged-%" G_GINT64_FORMAT, path, g_get_real_time());
    sqlite3_close(g_steal_pointer(&store->database));
    if (rename(path, aside) != 0)
        return fm_fail_errno(error, "cannot set the damaged %s aside", path);
    fm_log_warn("the state was damaged (%s). It is set aside as %s; the corpus and all that could "
                "be read are kept.",
                cause, aside);
    if (!connect_to(store, path, SQLITE_OPEN_CREATE, error) ||
        !migrate(store, migrations, 0, error))
        return false;
    g_autoptr(FmStore) damaged = store_new(store->folder);
    if (!connect_to(damaged, aside, 0, NULL))
        return true;
    /* With this, SQLite reads what it can of a file that was cut short. */
    sqlite3_db_config(damaged->database, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    fm_store_script(damaged, "PRAGMA query_only = ON; PRAGMA writable_schema = ON", NULL);
    return fm_store_merge_rows(store, damaged, true, error);
}

/* A reader must change nothing, so it migrates a copy in memory. */
static bool move_to_memory(FmStore *store, GError **error)
{
    sqlite3 *file = g_steal_pointer(&store->database);
    bool ok = connect_to(store, ":memory:", 0, error);
    sqlite3_backup *backup = sqlite3_backup_init(store->database, "main", file, "main");
    sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    sqlite3_close(file);
    return ok;
}

static void warn_if_lost(const FmStore *store, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > 0)
        return;
    g_autofree char *corpus = g_build_filename(store->folder, "corpus", NULL);
    g_autoptr(GPtrArray) files = fm_folder_list(corpus, true);
    if (files->len > 0 || !store->created)
        fm_log_warn("the state's database is %s: it has 0 findings and 0 runs beside %u stored "
                    "inputs. Any findings "
                    "that it held are lost, and count as new when they are found again.",
                    store->created ? "missing" : "empty", files->len);
}

static bool open_database(FmStore *store, FmStoreMode mode, GError **error)
{
    g_autofree char *path = database_path(store);
    store->created = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return fm_fail(error, FM_ERROR_USAGE,
                       "%s is a symlink. Remove it, or pass another --state.", path);
    if (store->created && mode == FM_STORE_READ)
        return fm_fail(error, FM_ERROR_USAGE,
                       "there is no state in %s. Run \"fuzzmend run\" first, or pass its --state.",
                       store->folder);
    if (mode == FM_STORE_WRITE)
        warn_if_lost(store, path);
    if (!connect_to(store, path, SQLITE_OPEN_CREATE, error))
        return false;
    g_autoptr(GPtrArray) migrations = fm_asset_names("state/store/migration-");
    g_autoptr(GError) cause = NULL;
    gint64 version = 0;
    bool ok = fm_store_query(store, fm_row_integer, &version, &cause, "PRAGMA user_version", "");
    if (version > migrations->len)
        return fm_fail(error, FM_ERROR_FAILED,
                       "the state in %s was written by a newer fuzzmend (format %d; this one reads "
                       "up to %u). Upgrade, or pass another --state.",
                       store->folder, (int)version, migrations->len);
    if (ok && version < migrations->len && mode == FM_STORE_READ)
        ok = move_to_memory(store, &cause);
    if (ok && migrate(store, migrations, MAX(version, 0), &cause) && is_sound(store, &cause))
        return mode == FM_STORE_WRITE || fm_store_script(store, "PRAGMA query_only = ON", error);
    if (!is_damage(store))
        return fm_fail(error, FM_ERROR_FAILED, "%s", cause->message);
    if (mode == FM_STORE_READ)
        return fm_fail(error, FM_ERROR_FAILED,
                       "%s is damaged (%s). The next run sets it aside and keeps what it can.",
                       path, cause->message);
    return start_afresh(store, migrations, cause->message, error);
}

/* A link that came with a cache or a repository would lead our writes out of the state. */
static void remove_links(const char *folder, int levels)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (levels == 1 && !g_str_equal(name, "corpus") &&
            !g_str_has_prefix(name, FM_STORE_DATABASE "-"))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && unlink(path) == 0)
            fm_log_warn("removed the symlink %s from the state", path);
        else if (levels > 0)
            remove_links(path, levels - 1);
    }
}

static bool lock_folder(FmStore *store, GError **error)
{
    store->made_folder = !g_file_test(store->folder, G_FILE_TEST_EXISTS);
    if (!fm_folder_make(store->folder, error))
        return false;
    store->folder_lock = open(store->folder, O_DIRECTORY | O_CLOEXEC);
    if (store->folder_lock < 0)
        return fm_fail_errno(error, "cannot open the state %s", store->folder);
    if (flock(store->folder_lock, LOCK_EX | LOCK_NB) != 0)
        return fm_fail(error, FM_ERROR_FAILED,
                       "another fuzzmend is using the state in %s. Wait for it, or pass another "
                       "--state and merge later.",
                       store->folder);
    remove_links(store->folder, 1);
    g_autoptr(GPtrArray) files = fm_folder_list(store->folder, false);
    return files->len > 0 || fm_file_write_beneath(store->folder, ".gitignore", "*\n", -1, error);
}

FmStore *fm_store_open(const char *folder, FmStoreMode mode, GError **error)
{
    g_autoptr(FmStore) store = store_new(folder);
    gint64 last_run = 0;
    if ((mode == FM_STORE_WRITE && !lock_folder(store, error)) ||
        !open_database(store, mode, error) ||
        !fm_store_query(store, fm_row_integer, &last_run, error, "SELECT max(number) FROM runs",
                        ""))
        return NULL;
    store->run_number = (int)CLAMP(last_run, 0, G_MAXINT - 1) + 1;
    g_autofree char *change = fm_store_note(store, FM_NOTE_CHANGE);
    fm_text_set(&store->change, change ? change : "");
    return g_steal_pointer(&store);
}

static bool copy_file(const char *from, const char *to, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, error);
    return file && fm_file_write(to, g_mapped_file_get_contents(file),
                                 (gssize)g_mapped_file_get_length(file), error);
}

bool fm_store_mark(FmStore *store, const char *file, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    g_autofree char *path = database_path(store);
    fm_text_set(&store->mark, file);
    return copy_file(path, file, error);
}

void fm_store_revert(FmStore *store)
{
    FM_LOCK_RECURSIVE(&store->lock);
    g_autofree char *path = database_path(store);
    sqlite3_close(g_steal_pointer(&store->database));
    if (store->created)
        unlink(path);
    else
        copy_file(store->mark, path, NULL);
    if (store->made_folder)
        fm_folder_remove(store->folder);
}

typedef struct {
    FmStore *copy;
    FmFindingFilter *filter;
    void *data;
} Filtering;

static bool copy_finding(sqlite3_stmt *row, void *data, GError **error)
{
    const Filtering *filtering = data;
    const char *change = (const char *)sqlite3_column_text(row, 0);
    g_autoptr(FmFinding) finding = fm_row_record(row, 2, &fm_finding_type, error);
    g_autoptr(FmFinding) kept =
        finding && change ? filtering->filter(finding, !*change, filtering->data) : NULL;
    if (!kept)
        return finding != NULL;
    g_autofree char *record = fm_record_print(&fm_finding_type, kept);
    return fm_store_query(filtering->copy, NULL, NULL, error,
                          "REPLACE INTO findings VALUES (?, ?, ?, ?)", "ttit", change, kept->id,
                          (gint64)sqlite3_column_int64(row, 1), record);
}

bool fm_store_export(FmStore *store, const char *file, FmFindingFilter *filter, void *data,
                     const FmReport *report, GError **error)
{
    FM_LOCK_RECURSIVE(&store->lock);
    g_autoptr(FmStore) copy = store_new(store->folder);
    if (!fm_file_write(file, "", 0, error) || !connect_to(copy, file, 0, error))
        return false;
    sqlite3_backup *backup = sqlite3_backup_init(copy->database, "main", store->database, "main");
    int step = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (step != SQLITE_DONE)
        return fm_fail(error, FM_ERROR_FAILED, "cannot write %s: %s", file, sqlite3_errstr(step));
    g_autofree char *text = report ? fm_record_print(&fm_report_type, report) : NULL;
    if (filter && (!fm_store_script(copy, fm_asset("state/store/drop-findings.sql"), error) ||
                   !fm_store_query(store, copy_finding, &(Filtering){copy, filter, data}, error,
                                   "SELECT change, saved, record FROM findings", "")))
        return false;
    if (text)
        fm_store_set_note(copy, FM_NOTE_REPORT, text);
    return fm_store_script(copy, "VACUUM", error);
}

const char *fm_store_folder(const FmStore *store)
{
    return store->folder;
}

int fm_store_run_number(const FmStore *store)
{
    return store->run_number;
}
