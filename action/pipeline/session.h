/* The parts of a run, wired together: seeds, generator, ledger, campaign and mender. */
#pragma once

#include "campaign/campaign.h"
#include "findings/ledger.h"
#include "harness/generate.h"
#include "patch/mend.h"
#include "pipeline/workspace.h"

typedef struct {
    GPtrArray *seeds; /* GBytes */
    FmDictionary *dictionary;
    GPtrArray *changed;     /* FmLines */
    FmGenerator *generator; /* NULL where the API could not be read */
    FmLedger *ledger;
    FmCampaign *campaign; /* has no harness yet; its failures go to the ledger */
    FmMender *mender;
    struct FmSessionWiring *wiring;
} FmSession;

/* For a workspace that is built and has its store. Triage goes on until `deadline`. */
FmSession *fm_session_open(FmWorkspace *workspace, const FmOptions *options, FmDeadline deadline,
                           GError **error);
void fm_session_free(FmSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSession, fm_session_free)

/* Chooses the harnesses that the options ask for, adds them to the campaign and returns them. */
GPtrArray *fm_session_add_harnesses(FmSession *session, FmDeadline deadline, GError **error);

/* Has `listen` called after each round, on the campaign's thread. It must not block. */
void fm_session_on_round(FmSession *session, void (*listen)(const FmRound *round, void *data),
                         void *data);

/* How things stand now. Any thread may call. */
FmReport *fm_session_report(FmSession *session, GError **error);
