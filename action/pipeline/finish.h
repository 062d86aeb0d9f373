/* The last steps of a run, a merge and an MCP session. */
#pragma once

#include "build/build.h"
#include "config/options.h"
#include "state/store/store.h"

/* Adds what each finding's bundle needs to build without us. */
void fm_finish_add_recipes(FmReport *report, FmBuild *built);

/*
 * Applies the disclosure rule, saves the report and writes --out, after which the findings that it
 * failed on are no longer new. `root` is a copy of the source. Without a `store` it only writes.
 */
bool fm_finish_save(FmReport *report, FmStore *store, const FmOptions *options, const char *root,
                    GError **error);

/* Prints the summary of a report that was saved, or could not be. */
void fm_finish_print(const FmReport *report, const FmOptions *options, const char *source);
