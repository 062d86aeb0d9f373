/* Keeps the files that git ignores out of the copy, except those that the build needs. */
#pragma once

#include "build/build.h"

/*
 * Removes them from `entries`, a survey of the source. What a configuration in place has made
 * stays: sources, scripts and makefiles that another file of the build mentions. Their paths are
 * added to `admitted`.
 */
void fm_ignored_filter(GPtrArray *entries, const FmBuildOptions *options, GPtrArray *admitted);
