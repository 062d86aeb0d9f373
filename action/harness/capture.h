/* Seeds that exist only while the project's own tests and examples run. */
#pragma once

#include "build/build.h"
#include "record/api.h"
#include "state/store/store.h"

/*
 * Builds and briefly runs the tests and examples that fit before the deadline, and mixes in among
 * the first of `seeds` the bytes that they pass to the library, get from it, send, or write to
 * files. The store keeps those, so that a program runs again only when it changes. Nothing runs
 * without a sandbox, and a program that does not build or fails only gives fewer seeds.
 * Returns an FmApiUsage for each program whose calls were traced.
 */
GPtrArray *fm_capture_run(GPtrArray *seeds, FmBuild *build, FmStore *store, const FmApi *api,
                          int jobs, FmDeadline deadline);
