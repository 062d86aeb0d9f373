/* Folds the states of a run's shards into one, and reports on them as one run. */
#pragma once

#include "config/options.h"

/* The shards' folders are `options->arguments`. One that cannot be read is a warning. */
bool fm_pipeline_merge(const FmOptions *options, bool *failed, GError **error);
