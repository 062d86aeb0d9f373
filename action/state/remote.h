/* Fetches and pushes one branch of a git repository, within a deadline. */
#pragma once

#include "base/deadline.h"
#include "base/error.h"
#include "repo/git.h"

typedef struct FmRemote FmRemote;

typedef struct {
    const char *url; /* https, or a bare repository on this machine */
    const char *branch;
    const char *token; /* may be NULL */
    FmDeadline deadline;
} FmRemoteOptions;

/* `mirror` is a folder for our own bare copy, made if need be. Contacts nothing yet. */
FmRemote *fm_remote_open(const FmRemoteOptions *options, const char *mirror, GError **error);
void fm_remote_free(FmRemote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmRemote, fm_remote_free)

git_repository *fm_remote_mirror(const FmRemote *remote);

/* Brings the branch into the mirror. `*tip` is zero where the branch does not exist. */
bool fm_remote_fetch(FmRemote *remote, git_oid *tip, GError **error);

/* Moves the branch to `commit`, but only if it is still where the last fetch found it. */
bool fm_remote_push(FmRemote *remote, const git_oid *commit, GError **error);

/* Whether a server gave the branch without asking who we are. */
bool fm_remote_is_public(const FmRemote *remote);
