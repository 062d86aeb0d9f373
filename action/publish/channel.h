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
} FmPublication;

/*
 * Keeps one issue for each finding of the default branch. Marks as dismissed, in the report, those
 * whose issue a person closed as not planned.
 */
bool fm_channel_issues(const FmPublication *publication, GError **error);

/* Uploads SARIF to code scanning and waits until it is processed. */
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
