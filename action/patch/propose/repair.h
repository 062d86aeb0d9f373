/* What a repair rule works with: the crash, the code along its stacks, and a list of offers. */
#pragma once

#include "patch/change.h"
#include "patch/propose/edit.h"

typedef struct {
    FmChange *change;
    char *summary;
    int rank; /* lower is likelier */
} FmCandidate;

typedef struct {
    FmBuild *build;
    const FmCrash *crash;
    FmDeadline deadline;
    GHashTable *sites; /* by frame */
    GPtrArray *candidates;
    int rank; /* of the rule and frame at work; an offer adds its own doubt */
} FmRepair;

typedef void FmRule(FmRepair *repair, const FmSite *site);

/* The site of the project's frame number `depth` in one of the crash's stacks, or NULL. */
const FmSite *fm_repair_site(FmRepair *repair, const GPtrArray *stack, guint depth);

/* Offers an edit. `doubt` is 0 for a rule's first choice and grows from there. */
void fm_repair_offer(FmRepair *repair, const FmEdit *edit, int doubt, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Offers to leave the function before the statement of `node` where `condition` holds. */
void fm_repair_offer_guard(FmRepair *repair, const FmSite *site, const FmNode *node,
                           const char *condition, int doubt, const char *purpose);

/*
 * Likewise for `bad`, unless `node` stands in a condition that its opposite `good` can join: that
 * of a loop, where a guard would run only once, or of an `if` in a function that cannot fail.
 */
void fm_repair_offer_test(FmRepair *repair, const FmSite *site, const FmNode *node, const char *bad,
                          const char *good, int doubt, const char *purpose);

void fm_candidate_free(FmCandidate *candidate);
