/* What the parts of the tracker share, and the small changes that all of them make to a finding. */
#pragma once

#include "findings/examiners.h"
#include "findings/tracker.h"

typedef struct {
    FmBuild *build;
    FmStore *store;
    FmTrackerOptions options;
    FmExaminers *examiners;
    GMutex lock;           /* held while findings are read, changed and saved, and for the rest */
    GHashTable *attempts;  /* what was tried in this run, to how often */
    GPtrArray *unreplayed; /* ids of findings whose own harness could not show them in this run */
    double slow_seconds;   /* spent on slow inputs that turned out to be no finding */
    double hang_seconds;   /* and on those that did */
    int unreadable;        /* inputs that broke a tool of triage; atomic */
    GPtrArray *remembered; /* the default branch's open findings, as they were before this run */
} FmFindings;

/* Counts an attempt at something, and says whether it is one of the first `most`. */
bool fm_findings_attempt(FmFindings *tracked, guint most, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sets the status, or "dismissed" where the user has said so, and adds `event` to the history. */
void fm_findings_mark(const FmFindings *tracked, FmFinding *finding, FmStatus status,
                      const char *event);

/* Takes a newer crash of the same bug, and judges it again by the evidence so far. */
void fm_findings_take_crash(FmFinding *finding, const FmCrash *crash, const FmProject *project);

/* Keeps `input` as a variant where there is room. Returns whether it did. */
bool fm_findings_add_variant(FmFinding *finding, GBytes *input);

/*
 * The reproducer and then the variants, `times` over; with `all_routes`, also the occurrences under
 * the same harness. Borrows them.
 */
GPtrArray *fm_findings_inputs(const FmFinding *finding, guint times, bool all_routes);
