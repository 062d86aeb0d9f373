/* Reads a project's API with libclang, which runs in the sandbox as libexec/fuzzmend-api. */
#pragma once

#include "base/deadline.h"
#include "record/api.h"
#include "sandbox/sandbox.h"

/*
 * `sandbox` must show the project's files. The public headers come first, then the library's
 * bodies, then its tests and examples, for as long as the deadline allows.
 */
FmApi *fm_api_read(const FmProject *project, const FmSandbox *sandbox, int jobs,
                   FmDeadline deadline, GError **error);

/* An API from JSON that a sandbox or a state gave. One that lacks a name is FM_ERROR_USAGE. */
FmApi *fm_api_parse(const char *text, GError **error);

/* Whether a usage from a state has all that its readers rely on. */
bool fm_api_usage_is_whole(const FmApiUsage *usage);
