/*
 * The artifact in which a run leaves the bundles of its open findings. For each there is one of:
 *
 *   ID.tar.gz                    where it is not withheld
 *   ALIAS.encrypted and ALIAS.age   encrypted with the state-key, and to the recipients; or either
 *   ALIAS.none                   empty: there was nobody to encrypt it to
 *
 * A change's run leaves only what it found and did not introduce, for the default branch.
 */
#pragma once

#include "config/options.h"
#include "github/artifacts.h"
#include "publish/channel.h"

#define FM_BUNDLES_PLAIN ".tar.gz"
#define FM_BUNDLES_ENCRYPTED ".sealed"
#define FM_BUNDLES_AGE ".age"
#define FM_BUNDLES_NONE ".none"

/* Those artifacts of a category, which may be NULL, the newest first. */
GPtrArray *fm_bundles_list(FmGitHub *github, const char *category, GError **error);

/* The files of the default branch's newest one, or NULL. */
GHashTable *fm_bundles_newest(FmGitHub *github, const FmWorkflow *workflow, const char *category);

/* Whether a run of another branch, or of a fork, left it. */
bool fm_bundles_are_from_change(const FmArtifact *artifact, const FmWorkflow *workflow);

/* Writes the files to --bundles. One whose input this run lacks is taken from the last artifact. */
bool fm_bundles_write(const FmPublication *publication, const FmOptions *options, GError **error);
