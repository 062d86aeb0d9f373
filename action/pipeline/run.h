/* The order of a run's stages, and the time that each may take. */
#pragma once

#include "config/options.h"
#include "record/report.h"

/*
 * Builds, fuzzes, triages and patches, writes --out and prints the summary. Says in `failed`
 * whether findings meet --fail-on. A run that could not tell is an error, and one that had no
 * result at all leaves the state as it was.
 */
bool fm_pipeline_run(FmOptions *options, bool *failed, GError **error);
