/* The ways in which a report reaches GitHub's API, and what they all work from. */
#pragma once

#include "github/client.h"
#include "report/markdown.h"

typedef struct {
    FmGitHub *github;
    const FmWorkflow *workflow;
    FmReport *report;
    const char *category; /* may be NULL */
    FmMarkdownOptions markdown;
    bool is_public;    /* and not asked to disclose */
    GPtrArray *alerts; /* FmAlert, on the default branch; NULL where they cannot be read */
} FmPublication;

/*
 * Keeps one issue for each finding of the default branch. Marks as dismissed, in the report, those
 * whose issue a person closed as not planned.
 */
bool fm_channel_issues(const FmPublication *publication, GError **error);

/* Opens or updates the issue that lists the runs of changes whose bundles only a person can open.
 */
bool fm_channel_handover(const FmPublication *publication, GError **error);

/*
 * Reads the alerts, and takes out of the report each closed finding whose alert a later commit's
 * run has kept open. Marks as dismissed those whose alert a maintainer dismissed.
 */
void fm_channel_read_alerts(FmPublication *publication);

/* Uploads SARIF and waits until it is processed. Alerts that the report knows nothing of stay. */
bool fm_channel_scanning(const FmPublication *publication, GError **error);

/* Keeps the pull request's one comment up to date, and starts none while there is nothing to say.
 */
bool fm_channel_comment(const FmPublication *publication, GError **error);

/* Offers each patch that lies inside the pull request's diff as suggestions, once. */
bool fm_channel_suggestions(const FmPublication *publication, GError **error);

/* Whether a finding is news to the author of the change, or of the branch, that the run fuzzed. */
bool fm_channel_is_news(const FmReport *report, const FmFinding *finding);

/* Whether `line` of `path` is among those that the change added or edited. */
bool fm_channel_is_changed(const FmReport *report, const char *path, int line);

/* The closing line of a comment or an issue, which names the commit and links to the run. */
char *fm_channel_footer(const FmPublication *publication);
