/* Reads git repositories through libgit2. Commits are full hex ids. */
#pragma once

#include "base/deadline.h"
#include "base/error.h"

typedef struct FmRepo FmRepo;

/* The repository that holds `folder`. Paths below are relative to `folder`, not to its top. */
FmRepo *fm_repo_open(const char *folder, GError **error);
void fm_repo_free(FmRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmRepo, fm_repo_free)

/* Clones `url` into `folder`, with its submodules, or brings an earlier clone up to date. */
bool fm_repo_clone(const char *url, const char *folder, FmDeadline deadline, GError **error);

char *fm_repo_resolve(FmRepo *repo, const char *revision, GError **error);

/* The name of the branch that is checked out, or NULL. */
char *fm_repo_branch(FmRepo *repo);

/* Where HEAD left `revision`; `revision` itself where the history is too shallow to tell. */
char *fm_repo_merge_base(FmRepo *repo, const char *revision, GError **error);

/* The commits after `base` up to HEAD, by first parents, oldest first. Empty without history. */
GPtrArray *fm_repo_commits_since(FmRepo *repo, const char *base);

/*
 * Makes `folder` hold the files of `commit`. A submodule that is checked out comes at the commit
 * that `commit` gives it, and it is an error if that was not fetched.
 */
bool fm_repo_export(FmRepo *repo, const char *commit, const char *folder, GError **error);

/* A file of `commit`, followed by a NUL. NULL with no error where it has none. */
GBytes *fm_repo_read(FmRepo *repo, const char *commit, const char *path, gsize limit,
                     GError **error);

/*
 * Calls `visit`, in order, for each line of the working tree that was added or edited since
 * `commit`, or that stands next to lines which were only removed.
 */
bool fm_repo_each_changed_line(FmRepo *repo, const char *commit,
                               void (*visit)(const char *path, int line, void *data), void *data,
                               GError **error);

/*
 * The files that git ignores, in submodules too. A folder stands for all in it, and ends in a
 * slash. Empty where the whole of `folder` is ignored, since the user has named that.
 */
GPtrArray *fm_repo_ignored(FmRepo *repo);

/* Sets `error` from libgit2's last one, behind `what`, and returns false. */
bool fm_repo_fail(GError **error, const char *what);
