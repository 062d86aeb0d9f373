/* Minimises the reproducers of findings that are already saved. */
#pragma once

#include "findings/findings.h"

/*
 * Takes on up to `*count` open findings that still need it, the gravest first, `jobs` at a time,
 * each once in a run. Sets `*count` to how many there were.
 */
bool fm_shrink_findings(FmFindings *tracked, int jobs, guint *count, FmDeadline deadline,
                        GError **error);
