/* Keeps the store's findings true: turns failing inputs into findings and replays the old ones. */
#pragma once

#include "builder/build.h"
#include "store/store.h"

typedef struct FmLedger FmLedger;

typedef struct {
    const char *commit;    /* for the history; may be NULL */
    GHashTable *dismissed; /* id to reason */
    /* Called for each newly rated finding, before it is saved, and may lower its verdict. */
    void (*review)(FmFinding *finding, FmDeadline deadline, void *data);
    void *data;
    int jobs;
} FmLedgerOptions;

/* Borrows all of its arguments. Any thread may call the functions below. */
FmLedger *fm_ledger_new(FmBuild *build, FmStore *store, const FmLedgerOptions *options);
void fm_ledger_free(FmLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmLedger, fm_ledger_free)

/* Replays every stored finding under its own harness: known, fixed, regressed or dismissed. */
bool fm_ledger_recheck(FmLedger *ledger, FmDeadline deadline, GError **error);

/*
 * Saves failing `inputs` (GBytes, possibly none) as pending and returns at once. A thread of the
 * ledger's triages them, with those left from earlier runs, until `deadline`.
 */
void fm_ledger_submit(FmLedger *ledger, const FmHarness *harness, const GPtrArray *inputs,
                      FmDeadline deadline);

/* Waits for that thread to run out of work, but only to the deadline. The rest stays pending. */
bool fm_ledger_drain(FmLedger *ledger, FmDeadline deadline, GError **error);

/* Triages inputs found elsewhere, each under whichever of `harnesses` it makes fail. */
bool fm_ledger_import(FmLedger *ledger, const GPtrArray *harnesses, const GPtrArray *inputs,
                      FmDeadline deadline, GError **error);
