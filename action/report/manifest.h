/*
 * Writes files into a folder that may also hold the user's own. A list of what we wrote, with
 * checksums, tells our files from theirs, and from ours that they have since edited.
 */
#pragma once

#include "base/error.h"

typedef struct FmManifest FmManifest;

/* A folder that is missing or empty is made to ignore itself in git. */
FmManifest *fm_manifest_open(const char *folder, GError **error);
void fm_manifest_free(FmManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmManifest, fm_manifest_free)

bool fm_manifest_put(FmManifest *manifest, const char *name, GBytes *content, GError **error);

/* The same for a string, which it frees. NULL puts nothing. */
bool fm_manifest_put_text(FmManifest *manifest, const char *name, char *text, GError **error);

/* Whether a file of this name is there that we did not write, or that was edited since. */
bool fm_manifest_is_users(const FmManifest *manifest, const char *name);

/* Removes the files that we wrote before and have not put again, and saves the list. */
bool fm_manifest_finish(FmManifest *manifest, GError **error);
