/* Writes the harnesses of a state as a folder that ClusterFuzzLite and OSS-Fuzz build. */
#pragma once

#include "pipeline/workspace.h"

#define FM_EXPORT_FOLDER ".clusterfuzzlite"

/* For a workspace that is built and has its store. Returns how many it wrote, or 0. */
guint fm_export_write(const FmWorkspace *workspace, const char *folder, GError **error);
