/*
 * GitHub's REST API for one repository, with paging, rate limits, retries and a deadline.
 *
 * A path is below /repos/OWNER/NAME. Where GitHub refuses a request the error is FM_ERROR_USAGE;
 * any other code means that GitHub could not be reached or does not know the token.
 */
#pragma once

#include "base/deadline.h"
#include "base/json.h"
#include "github/workflow.h"

#define FM_GITHUB_MARKER "<!-- fuzzmend:"

typedef struct FmGitHub FmGitHub;

/* Contacts nothing yet. The workflow must name the API, the repository and a token. */
FmGitHub *fm_github_new(const FmWorkflow *workflow, GError **error);
void fm_github_free(FmGitHub *github);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmGitHub, fm_github_free)

/* Gives the requests from now on two minutes in all, and returns that deadline. */
FmDeadline fm_github_restart_clock(FmGitHub *github);

/* A request that does no harm when it arrives twice. `body` may be NULL. */
cJSON *fm_github_call(FmGitHub *github, const char *method, const char *path, const cJSON *body,
                      GError **error);

/* The items of every page of a list, as one array. `path` may have a query. */
cJSON *fm_github_list(FmGitHub *github, const char *path, GError **error);

/*
 * Posts `body` once. Where the reply is lost, it lists `listing` and posts again only if no item of
 * ours there has the same text.
 */
bool fm_github_create(FmGitHub *github, const char *path, const cJSON *body, const char *listing,
                      GError **error);

/* Adds a comment to an issue or a pull request, in that way. */
bool fm_github_comment(FmGitHub *github, gint64 number, const char *text, GError **error);

/* A file that GitHub serves by a redirect. */
GBytes *fm_github_download(FmGitHub *github, const char *path, gsize limit, GError **error);

/* The public SSH keys that a user has published. */
GPtrArray *fm_github_ssh_keys(FmGitHub *github, const char *login, GError **error);

/*
 * Whether the `user` who closed an issue or an alert is a person with write access. One whom GitHub
 * does not name, or whose role it does not tell, had the right to close it and counts.
 */
bool fm_github_is_maintainer(FmGitHub *github, const cJSON *user);

/* The HTTP status of the last request, or 0 where it got no reply. */
int fm_github_status(const FmGitHub *github);

/* The account that the token writes as, unless it is the token of a GitHub App. */
const char *fm_github_login(FmGitHub *github);

/*
 * The rest of the first line of an issue's or a comment's text, where that is
 * "<!-- fuzzmend:KIND REST -->" and we are its author. Otherwise NULL: anybody can write a marker.
 */
char *fm_github_marker(FmGitHub *github, const cJSON *item, const char *kind);

/* `text` behind such a line, within GitHub's limit on length. */
char *fm_github_mark(const char *kind, const char *rest, const char *text);

/* The most bytes of text that fm_github_mark passes on whole. */
#define FM_GITHUB_TEXT_LIMIT ((gsize)65000)
