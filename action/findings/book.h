/* What the parts of the ledger share, and the small changes that all of them make to a finding. */
#pragma once

#include "findings/examiners.h"
#include "findings/ledger.h"

typedef struct {
    FmBuild *build;
    FmStore *store;
    FmLedgerOptions options;
    FmExaminers *examiners;
    GMutex lock;           /* held while findings are read, changed and saved, and for the rest */
    GHashTable *attempts;  /* what was tried in this run, to how often */
    GPtrArray *unreplayed; /* ids of findings whose own harness could not show them in this run */
    double slow_seconds;   /* spent on slow inputs that turned out to be no finding */
} FmBook;

/* Counts an attempt at something, and says whether it is one of the first `most`. */
bool fm_book_attempt(FmBook *book, guint most, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets the status, or "dismissed" where the user has said so, and adds `event` to the history. */
void fm_book_mark(const FmBook *book, FmFinding *finding, FmStatus status, const char *event);

/* Takes a newer crash of the same bug. Rates it again, but keeps what a review or a model said. */
void fm_finding_take_crash(FmFinding *finding, const FmCrash *crash, const FmProject *project);

/* Copies all that a model may have said of `before`. */
void fm_finding_keep_opinion(FmFinding *finding, const FmFinding *before);

/* Keeps `input` as a variant where there is room. Returns whether it did. */
bool fm_finding_add_variant(FmFinding *finding, GBytes *input);

/* The reproducer and then the variants, `times` over. Borrows them. */
GPtrArray *fm_finding_inputs(const FmFinding *finding, guint times);

/* Whether its verdict leaves open that the project has a bug there at all. */
bool fm_finding_is_doubtful(const FmFinding *finding);
