/* The issues that fuzzmend opened, found by their markers, so that no state has to list them. */
#pragma once

#include "github/client.h"
#include "record/finding.h"

#define FM_TRACKER_LABEL "fuzzmend"
#define FM_TRACKER_WITHHELD "withheld"

/* What we last made of an issue. A person may have closed or reopened it since. */
typedef enum {
    FM_STANCE_OPEN,
    FM_STANCE_FIXED,
    FM_STANCE_DISMISSED,
} FmStance;

typedef struct {
    gint64 number;
    char *text;      /* without the marker */
    char *closed_at; /* NULL while it is open */
    bool declined;   /* a maintainer closed it as not planned or as a duplicate */

    /* The marker's words. */
    char *finding;
    FmStance stance;
    char *verdict; /* "withheld" for such a finding */
    char *patch;   /* a digest, or "none" */
    char *category;
} FmIssue;
FM_DECLARE_RECORD(FmIssue, fm_issue)

/* The word for a --category, which may be NULL, in a marker. */
const char *fm_issue_list_category(const char *category);

/* One FmIssue for each finding that has any: the oldest, should there be two. */
GPtrArray *fm_issue_list_issues(FmGitHub *github, GError **error);

FmIssue *fm_issue_list_find(const GPtrArray *issues, const char *finding);

/* By the finding's id or its alias. */
FmIssue *fm_issue_list_find_for(const GPtrArray *issues, const FmFinding *finding);

/* Whether it is the issue of one finding, of that --category. */
bool fm_issue_list_is_about_finding(const FmIssue *issue, const char *category);

/* The path that lists the issues of the token's own account, the newest first. */
char *fm_issue_list_listing(FmGitHub *github);

/* The issue's marker and text. */
char *fm_issue_list_body(const FmIssue *issue);

/* The reason under which a declined issue's finding is dismissed. */
char *fm_issue_list_dismissal(const FmIssue *issue);
