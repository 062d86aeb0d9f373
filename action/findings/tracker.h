/* Keeps the store's findings true: turns failing inputs into findings and replays the old ones. */
#pragma once

#include "build/build.h"
#include "findings/base_build.h"
#include "state/store/store.h"

typedef struct FmTracker FmTracker;

typedef struct {
    const char *commit;    /* for the history; may be NULL */
    GHashTable *dismissed; /* an id, or its start, to the reason */
    /* Called for each new crash of a written harness, to add to its evidence. */
    void (*review)(FmFinding *finding, FmDeadline deadline, void *data);
    void *data;
    int jobs;
} FmTrackerOptions;

/* Borrows all of its arguments. Any thread may call the functions below. */
FmTracker *fm_tracker_new(FmBuild *build, FmStore *store, const FmTrackerOptions *options);
void fm_tracker_free(FmTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmTracker, fm_tracker_free)

/* Replays every stored finding under its own harness: known, fixed, regressed or dismissed. */
bool fm_tracker_recheck(FmTracker *tracker, FmDeadline deadline, GError **error);

/*
 * Saves failing `inputs` (GBytes, possibly none) as pending and returns at once. A thread of the
 * tracker's triages them, with those left from earlier runs, until `deadline`.
 */
void fm_tracker_submit(FmTracker *tracker, const FmHarness *harness, const GPtrArray *inputs,
                       FmDeadline deadline);

/* Waits for that thread to run out of work, but only to the deadline. The rest stays pending. */
bool fm_tracker_drain(FmTracker *tracker, FmDeadline deadline, GError **error);

/* Triages inputs found elsewhere, each under whichever of `harnesses` it makes fail. */
bool fm_tracker_import(FmTracker *tracker, const GPtrArray *harnesses, const GPtrArray *inputs,
                       FmDeadline deadline, GError **error);

/* Queues an input of a harness that is not fuzzed. It does not wait for a later run. */
void fm_tracker_submit_stray(FmTracker *tracker, const FmHarness *harness, GBytes *input,
                             FmDeadline deadline);

/* Minimises reproducers on all cores. The tracker's thread does so too, while it has nothing else
 * to do. */
bool fm_tracker_shrink(FmTracker *tracker, FmDeadline deadline, GError **error);

/* What waits, of the harnesses of this run. */
typedef struct {
    int untriaged;
    int slow;
    double seconds; /* that triage would take for the former */
} FmBacklog;

FmBacklog fm_tracker_backlog(FmTracker *tracker);

/* What a comparison needs, and what it leaves. */
typedef struct {
    FmCompareOptions options;
    GPtrArray
        *unbuilt; /* names of harnesses that do not build; those that the base builds are removed */
    GPtrArray *uncompiled; /* changed sources that the head does not compile; those that the base
                              does not either are removed */
    const FmHarness *reaching;  /* whose results to compare, since it runs changed lines; or NULL */
    const GPtrArray *changed;   /* FmLines */
    const GPtrArray *functions; /* FmFunction */
    const GPtrArray *samples;   /* GBytes: the project's own */
    GPtrArray *settled;         /* what needs no second look in this run; starts empty */
    char *base_problem;         /* why there is no base: a sentence, which may be given */
    double build_seconds;       /* of the base, which lie outside the deadline */
    int slow;                   /* inputs that may hang only since the change */
} FmComparison;

/* Says of each open finding whether the change introduced it. Builds the base only if there is
 * need. */
bool fm_tracker_compare(FmTracker *tracker, FmComparison *comparison, FmDeadline deadline,
                        GError **error);

/*
 * Closes the findings that came back from an alert with no input, were not found again by a run
 * that fuzzed, and whose function is no longer what it was.
 */
bool fm_tracker_close_unseen(FmTracker *tracker, GError **error);
