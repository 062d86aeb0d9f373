/* Warns of what the user typed that matches nothing, since that is most likely a slip. */
#pragma once

#include "config/options.h"
#include "record/project.h"
#include "state/store/store.h"

/* The globs for paths, and those for functions where `entry_points` (FmEntryPoint) is not NULL. */
void fm_unmatched_warn_of_globs(const FmOptions *options, const FmProject *project,
                                const GPtrArray *entry_points);

/* The dismissals of .fuzzmend.yml that name none of `findings`, or several. */
void fm_unmatched_warn_of_dismissals(const FmOptions *options, FmStore *store,
                                     const GPtrArray *findings);
