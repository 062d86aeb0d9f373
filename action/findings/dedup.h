/* Files crashes: as a new finding, or under the finding that they belong to. */
#pragma once

#include "findings/findings.h"
#include "triage/code.h"

/* The caller holds the findings's lock for as long as this lives. */
typedef struct {
    FmFindings *tracked;
    const FmHarness *harness;
    FmExaminer *examiner; /* of that harness */
    FmDeadline deadline;
    GPtrArray *findings; /* all of the store's */
    GPtrArray *changed;  /* those among them that have new variants or occurrences, not yet saved */
    FmCode *code;
} FmDedup;

FmDedup *fm_dedup_open(FmFindings *tracked, const FmHarness *harness, FmExaminer *examiner,
                       FmDeadline deadline, GError **error);
void fm_dedup_free(FmDedup *dedup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDedup, fm_dedup_free)

/* Files what one input showed. A new or changed finding is confirmed, reviewed and saved at once.
 */
bool fm_dedup_add(FmDedup *dedup, GBytes *input, const FmExamined *examined, GError **error);

/* Files a crash that an engine saw on `input`, and that no replay shows. */
bool fm_dedup_add_unrepeated(FmDedup *dedup, GBytes *input, GError **error);

/* A finding of this one crash, confirmed and reviewed, but not saved and with no status yet. */
FmFinding *fm_dedup_investigate(const FmDedup *dedup, const char *id, const FmCrash *crash,
                                GBytes *input);

/* Saves the variants and occurrences that were added. */
bool fm_dedup_save(FmDedup *dedup, GError **error);
