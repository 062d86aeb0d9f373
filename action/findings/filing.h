/* Files crashes: as a new finding, or under the finding that they belong to. */
#pragma once

#include "findings/book.h"

/* The caller holds the book's lock for as long as this lives. */
typedef struct {
    FmBook *book;
    const FmHarness *harness;
    FmExaminer *examiner; /* of that harness */
    FmDeadline deadline;
    GPtrArray *findings; /* all of the store's */
    GPtrArray *changed;  /* those among them that have new variants, not yet saved */
} FmFiling;

FmFiling *fm_filing_open(FmBook *book, const FmHarness *harness, FmExaminer *examiner,
                         FmDeadline deadline, GError **error);
void fm_filing_free(FmFiling *filing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmFiling, fm_filing_free)

/* Files what one input showed. A new or changed finding is confirmed, reviewed and saved at once.
 */
bool fm_filing_add(FmFiling *filing, GBytes *input, const FmExamined *examined, GError **error);

/* Saves the variants that were added. */
bool fm_filing_save(FmFiling *filing, GError **error);

/* The one of `findings` that a crash of this build belongs to, or NULL. */
FmFinding *fm_filing_match(const GPtrArray *findings, const FmCrash *crash);
