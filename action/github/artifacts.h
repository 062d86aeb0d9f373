/* The artifacts of a repository's workflow runs. Reading them needs `actions: read`. */
#pragma once

#include "github/client.h"
#include "record/record.h"

typedef struct {
    gint64 id;
    gint64 run;
    char *created; /* ISO 8601 */
    char *branch;  /* NULL for a fork's, whose name proves nothing */
} FmArtifact;
FM_DECLARE_RECORD(FmArtifact, fm_artifact)

/* The newest hundred of that name that have not expired, the newest first. */
GPtrArray *fm_artifact_find_all(FmGitHub *github, const char *name, GError **error);

/* Its files, as fm_archive_members gives them. */
GHashTable *fm_artifact_files(FmGitHub *github, const FmArtifact *artifact, GError **error);
