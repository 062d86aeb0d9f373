/*
 * The state folder: a SQLite database and the corpora. Any thread may call, and each call that
 * writes is one transaction.
 */
#pragma once

#include "record/report.h"

typedef struct FmStore FmStore;

typedef enum {
    FM_STORE_READ,  /* takes no lock and changes nothing; a missing state is FM_ERROR_USAGE */
    FM_STORE_WRITE, /* locks, creates and migrates; sets a damaged database aside */
} FmStoreMode;

FmStore *fm_store_open(const char *folder, FmStoreMode mode, GError **error);
void fm_store_close(FmStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmStore, fm_store_close)

/*
 * fm_store_revert undoes all that was written to the database since fm_store_mark, which keeps a
 * copy in `file`. Only fm_store_close may follow it.
 */
bool fm_store_mark(FmStore *store, const char *file, GError **error);
void fm_store_revert(FmStore *store);

const char *fm_store_folder(const FmStore *store);

/* The folder of a harness's corpus, which may not exist yet. It is never shown to a sandbox. */
char *fm_store_corpus_folder(const FmStore *store, const char *harness);

/*
 * From now on findings are read as the change `name` sees them, which is the default branch's with
 * its own on top, and are written to the change alone. NULL is the default branch. A store
 * opens with the choice that was made last.
 */
void fm_store_use_change(FmStore *store, const char *name);

char *fm_store_change(FmStore *store);

GPtrArray *fm_store_findings(FmStore *store, GError **error);
GPtrArray *fm_store_default_findings(FmStore *store, GError **error);

/* By its id, its alias or a unique start of either, in any change. An unknown one is
 * FM_ERROR_USAGE. */
FmFinding *fm_store_finding(FmStore *store, const char *id, GError **error);
bool fm_store_save_finding(FmStore *store, const FmFinding *finding, GError **error);

/* The same for many, in one transaction. */
bool fm_store_save_findings(FmStore *store, const GPtrArray *findings, GError **error);

/* Hold it from reading a finding to saving it, so that no other thread's change is lost. */
GRecMutex *fm_store_mutex(FmStore *store);

/* The harnesses that a rule or a model wrote, retired ones included. Saving replaces by name. */
GPtrArray *fm_store_harnesses(FmStore *store, GError **error);
bool fm_store_save_harness(FmStore *store, const FmHarness *harness, GError **error);

/* Oldest first. A round is saved with the number of the run under way. */
GPtrArray *fm_store_rounds(FmStore *store, GError **error);
bool fm_store_add_round(FmStore *store, const FmRound *round, GError **error);
GPtrArray *fm_store_runs(FmStore *store, GError **error);
int fm_store_run_number(const FmStore *store);

/* Ends the run under way. Its report replaces the last, which comes back with today's findings. */
bool fm_store_save_report(FmStore *store, const FmReport *report, GError **error);
FmReport *fm_store_report(FmStore *store, GError **error);

/* Gives a report that has none its findings, rounds and earlier runs. */
bool fm_store_fill_report(FmStore *store, FmReport *report, GError **error);

/* Failing inputs (GBytes) that wait for triage, so that a run that is cut short loses none. */
bool fm_store_add_pending(FmStore *store, const char *harness, const GPtrArray *inputs,
                          GError **error);
GPtrArray *fm_store_pending(FmStore *store, const char *harness, guint most, GError **error);
int fm_store_count_pending(FmStore *store, const char *harness);
bool fm_store_remove_pending(FmStore *store, const char *harness, const GPtrArray *inputs,
                             GError **error);

/*
 * Text that a module keeps between runs, under a key that starts with its name and a slash. A key
 * that starts with "private/" may tell of findings, and is protected as they are. A NULL value
 * removes; a missing key reads as NULL. A failure to write is a warning.
 */
char *fm_store_note(FmStore *store, const char *key);
void fm_store_set_note(FmStore *store, const char *key, const char *value);
GPtrArray *fm_store_note_keys(FmStore *store, const char *prefix);

/* Folds in another state: corpora unite and findings deduplicate. Doing so twice, or
 * with an older copy of this state, changes nothing. */
bool fm_store_merge(FmStore *store, FmStore *other, GError **error);

/* What a public copy keeps of a finding, which is the default branch's or a change's: a new one, or
 * NULL. */
typedef FmFinding *FmFindingFilter(const FmFinding *finding, bool of_default_branch, void *data);

/*
 * Writes to `file` a copy of the database. With a `filter`, that holds nothing else which tells of
 * findings, and `report` (or none) as the last run's.
 */
bool fm_store_export(FmStore *store, const char *file, FmFindingFilter *filter, void *data,
                     const FmReport *report, GError **error);

/* The database's name in the state folder. */
#define FM_STORE_DATABASE "state.db"

/* Followed by a harness's name, the note with the names of its corpus files that crash, between
 * spaces. */
#define FM_NOTE_TRIGGERS "private/campaign/triggers/"
/* After that name, for those that only MemorySanitizer objects to. */
#define FM_NOTE_UNINITIALISED "/uninitialised"

/* The note with the public key of the state-key (see crypto/encrypt.h). */
#define FM_NOTE_PUBLIC_KEY "storage/public-key"

/* Followed by a finding's id or alias, the note with the reason of its dismissal on GitHub. */
#define FM_NOTE_DISMISSED "private/dismissed/"
