/* Reads how a project builds itself, from its CI workflows and then from its README or INSTALL. */
#pragma once

#include <glib.h>

/*
 * Shell scripts, the most promising first, for the survey `entries` of `source`. A recipe that says
 * no more than a build system's defaults is left out. Adds to `packages` what these files install.
 */
GPtrArray *fm_instructions_read(const char *source, const GPtrArray *entries, GPtrArray *packages);
