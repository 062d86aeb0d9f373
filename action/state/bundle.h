/*
 * A state as the named files in which it travels, whether in an archive or in a git repository:
 *
 *   state.db             the database; without the findings that are encrypted, withheld or left
 * out encrypted/HASH          the whole database, encrypted corpus/HARNESS/HASH  one input
 *
 * A encrypted file that cannot be opened is kept in the state folder and travels on unchanged.
 */
#pragma once

#include "state/store/store.h"

/* What one direction of a bundle held. */
typedef struct {
    int corpus_files;
    gsize corpus_bytes;
    int left_out; /* corpus files past the size limit */
    int withheld; /* findings that were left out */
    int locked;   /* encrypted files that could not be opened */
    int unlocked;
} FmStateBundleCounts;

typedef struct {
    FmStore *store;
    const char *secret; /* NULL without a state key */
    bool without_findings;
    bool is_public; /* anybody can read it, so what is withheld travels encrypted or not at all */
    bool for_merge; /* where it does not, its alias and status do, with the report */
    gint64 since;   /* in microseconds; older corpus files stay behind */
    gsize corpus_limit; /* in bytes, for sending */
    FmStateBundleCounts sent;
    FmStateBundleCounts received;
    gint64 files_admitted;
    gsize bytes_admitted;
} FmStateBundle;

typedef bool (*FmStateBundleSink)(const char *name, GBytes *content, void *data, GError **error);

/* Gives each file to `sink`, the databases first. Past the limit, the largest inputs stay. */
bool fm_state_bundle_send(FmStateBundle *bundle, FmStateBundleSink sink, void *data,
                          GError **error);

/* Whether a file of this name and size may be read. Anything but the above is FM_ERROR_USAGE. */
bool fm_state_bundle_admit(FmStateBundle *bundle, const char *name, gsize size, GError **error);

/* Folds a file that was admitted into the store, which loses nothing by it. */
bool fm_state_bundle_receive(FmStateBundle *bundle, const char *name, GBytes *content,
                             GError **error);
