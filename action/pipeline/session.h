/* The parts of a run, wired together: seeds, generator, tracker, campaign and patcher. */
#pragma once

#include "campaign/campaign.h"
#include "findings/tracker.h"
#include "harness/generate.h"
#include "patch/patcher.h"
#include "pipeline/workspace.h"

typedef struct {
    FmWorkspace *workspace;
    const FmOptions *options;
    FmDeadline deadline; /* for triage */
    char *started;
    GPtrArray *seeds;   /* GBytes */
    GPtrArray *samples; /* those of them that are meant for this project */
    FmDictionary *dictionary;
    char *dictionary_text;
    GPtrArray *changed;     /* FmLines */
    GHashTable *dismissed;  /* id to reason */
    GPtrArray *programs;    /* FmHarness of the project's programs, once they are added */
    GPtrArray *functions;   /* FmFunction */
    FmGenerator *generator; /* NULL where the API could not be read */
    FmTracker *tracker;
    FmCampaign *campaign; /* its failures go to the tracker */
    FmPatcher *patcher;
    int rounds; /* finished so far; atomic */

    /* The parts borrow these. */
    FmGenerateOptions generate_options;
    FmTrackerOptions tracker_options;
    FmCampaignOptions campaign_options;
    FmPatcherOptions patcher_options;
} FmSession;

/* Checks the files that the options name, so that a mistake in them costs no build. */
bool fm_session_check_options(const FmOptions *options, GError **error);

/* For a workspace that is built and has its store. Borrows both arguments. */
FmSession *fm_session_open(FmWorkspace *workspace, const FmOptions *options, FmDeadline deadline,
                           GError **error);
void fm_session_free(FmSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSession, fm_session_free)

/* Chooses the harnesses that the options ask for, adds them to the campaign and returns them. */
GPtrArray *fm_session_add_harnesses(FmSession *session, FmDeadline deadline, GError **error);

/* Adds one, and has its waiting crashes triaged. */
void fm_session_add_harness(FmSession *session, const FmHarness *harness);

/* Whether the options let us write harnesses. */
bool fm_session_generates(const FmSession *session);

/* What is known of a run before it has built anything. */
void fm_session_describe_run(const FmWorkspace *workspace, const FmOptions *options, FmRun *run);

/* How things stand now, judged by the gate. Any thread may call. */
FmReport *fm_session_report(FmSession *session, GError **error);
