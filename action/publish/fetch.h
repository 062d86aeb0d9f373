/* Gets the bundles that a workflow run left, and opens them on a maintainer's machine. */
#pragma once

#include "config/options.h"

/* `wanted` is a run's number, a finding's alias or id, or NULL for the default branch's last run.
 */
bool fm_fetch(const FmOptions *options, const char *wanted, GError **error);
