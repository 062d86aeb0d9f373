/* Files crashes: as a new finding, or under the finding that they belong to. */
#pragma once

#include "findings/book.h"
#include "triage/code.h"

/* The caller holds the book's lock for as long as this lives. */
typedef struct {
    FmBook *book;
    const FmHarness *harness;
    FmExaminer *examiner; /* of that harness */
    FmDeadline deadline;
    GPtrArray *findings; /* all of the store's */
    GPtrArray *changed;  /* those among them that have new variants or occurrences, not yet saved */
    FmCode *code;
} FmFiling;

FmFiling *fm_filing_open(FmBook *book, const FmHarness *harness, FmExaminer *examiner,
                         FmDeadline deadline, GError **error);
void fm_filing_free(FmFiling *filing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmFiling, fm_filing_free)

/* Files what one input showed. A new or changed finding is confirmed, reviewed and saved at once.
 */
bool fm_filing_add(FmFiling *filing, GBytes *input, const FmExamined *examined, GError **error);

/* Files a crash that an engine saw on `input`, and that no replay shows. */
bool fm_filing_add_unrepeated(FmFiling *filing, GBytes *input, GError **error);

/* A finding of this one crash, confirmed and reviewed, but not saved and with no status yet. */
FmFinding *fm_filing_investigate(const FmFiling *filing, const char *id, const FmCrash *crash,
                                 GBytes *input);

/* Saves the variants and occurrences that were added. */
bool fm_filing_save(FmFiling *filing, GError **error);
