/* The store's inside: its connection, and queries with typed parameters. */
#pragma once

#include <sqlite3.h>

#include "state/store/store.h"

struct FmStore {
    char *folder;
    int folder_lock;
    bool created;     /* the database was not there before */
    bool made_folder; /* nor was its folder */
    char *mark;
    int run_number;
    GRecMutex lock; /* over the rest */
    sqlite3 *database;
    char *change; /* "" for the default branch */
};

#define FM_NOTE_CHANGE "store/change"
#define FM_NOTE_REPORT "private/store/report"

/* Returns false to end the query, with `error` set. */
typedef bool (*FmRowFunction)(sqlite3_stmt *row, void *data, GError **error);

/*
 * Runs one statement and calls `each`, if not NULL, for its rows. `types` has a letter for each
 * parameter that follows: t for text, i for gint64, b for GBytes and v for a sqlite3_value.
 */
bool fm_store_query(FmStore *store, FmRowFunction each, void *data, GError **error, const char *sql,
                    const char *types, ...);

/* Runs several statements that have no parameter. */
bool fm_store_script(FmStore *store, const char *sql, GError **error);

/* Commits if `ok`, else rolls back, what "BEGIN" started. Returns whether it committed. */
bool fm_store_end(FmStore *store, bool ok, GError **error);

/* A FmRowFunction that puts the first column in a gint64. */
bool fm_row_integer(sqlite3_stmt *row, void *data, GError **error);

/* A record from a column, refused where a name in it could not be a file's. */
void *fm_row_record(sqlite3_stmt *row, int column, const FmRecordType *type, GError **error);

/* Folds in the rows of another database, or as many of them as can be read. */
bool fm_store_merge_rows(FmStore *store, FmStore *other, bool salvage, GError **error);
