/*
 * Writes files into a folder that may also hold the user's own. A list of what we wrote, with
 * checksums, tells our files from theirs, and from ours that they have since edited.
 */
#pragma once

#include "base/error.h"

typedef struct FmFolder FmFolder;

/* A folder that is missing or empty is made to ignore itself in git. */
FmFolder *fm_folder_open(const char *path, GError **error);
void fm_folder_free(FmFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmFolder, fm_folder_free)

bool fm_folder_put(FmFolder *folder, const char *name, GBytes *content, GError **error);

/* Whether a file of this name is there that we did not write, or that was edited since. */
bool fm_folder_is_users(const FmFolder *folder, const char *name);

/* Removes the files that we wrote before and have not put again, and saves the list. */
bool fm_folder_finish(FmFolder *folder, GError **error);
