/* The workflow run that this process is part of, from the GITHUB_* environment and its event. */
#pragma once

#include "base/error.h"

typedef enum {
    FM_TRIGGER_BRANCH, /* a push, a schedule, or anything else that runs on a branch or a tag */
    FM_TRIGGER_PULL,
    FM_TRIGGER_RELAY, /* workflow_run: publishes what another run made, which is not trusted */
} FmTrigger;

/* Each string may be NULL, as all are outside GitHub Actions. */
typedef struct {
    char *api_url;
    char *token;
    char *repository;     /* "OWNER/NAME" */
    char *repository_url; /* its web page */
    char *visibility;     /* "public" or "private" */
    char *default_branch;
    char *run_url; /* the page of the run that fuzzed */
    char *commit;
    char *ref;

    FmTrigger trigger;
    gint64 pull;           /* 0 in a relay until the pull request was looked up */
    char *head_commit;     /* the pull request's own last commit */
    char *head_repository; /* and where that lives */
    char *head_branch;
    bool read_only; /* a pull request from a fork, whose token cannot write */
    bool is_queued; /* a merge queue's run, on a ref that code scanning may not know */
    char *owner;    /* the repository's, if that is a person */
    char *actor;    /* the person behind a run that takes write access to start */
} FmWorkflow;

FmWorkflow *fm_workflow_read(GError **error);
void fm_workflow_free(FmWorkflow *workflow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmWorkflow, fm_workflow_free)

/* Whether it runs on the default branch, as far as the event tells. */
bool fm_workflow_on_default_branch(const FmWorkflow *workflow);

/* Whether `text` is the full id of a commit. */
bool fm_workflow_is_commit(const char *text);

/*
 * Whether findings are withheld here, given --visibility (or NULL) and --disclose. In a workflow
 * the repository is public unless its event says otherwise; elsewhere it is private.
 */
bool fm_workflow_withholds(const char *visibility, bool disclose);
