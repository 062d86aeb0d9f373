/* Reaches a repository's API from a maintainer's own machine. */
#pragma once

#include "github/client.h"

/*
 * The client for `repository` (OWNER/NAME), or for NULL for the remote "origin" of the checkout at
 * `source`. The token is GH_TOKEN, GITHUB_TOKEN or that of the program gh.
 */
FmGitHub *fm_account_connect(const char *source, const char *repository, GError **error);

/* Gives an Actions secret a value unless it has one, and says in `*was_set` whether it did. */
bool fm_account_add_secret(FmGitHub *github, const char *name, const char *value, bool *was_set,
                           GError **error);
