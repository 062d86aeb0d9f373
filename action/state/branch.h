/* A state as the files of a git branch, which many runs may push to at once. */
#pragma once

#include "state/bundle.h"
#include "state/remote.h"

/* Folds the branch, if it exists, into the store. */
bool fm_branch_pull(FmStateBundle *bundle, FmRemote *remote, GError **error);

/* Folds in what others have pushed, and makes the result the branch's new commit. */
bool fm_branch_push(FmStateBundle *bundle, FmRemote *remote, GError **error);
