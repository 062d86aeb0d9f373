/* One file that holds all that is needed to reproduce a finding without its state folder. */
#pragma once

#include "record/report.h"

/* Its name in findings/ID/. */
#define FM_BUNDLE_NAME "bundle.tar.gz"

/* Holds the finding, its input and its harness, and, given a `recipe`, reproduce.sh for clang. */
GBytes *fm_bundle_make(const FmFinding *finding, const char *recipe, GError **error);

/*
 * Two lines of shell that carry a bundle as text and give it to `fuzzmend reproduce --bundle`.
 * NULL where the finding has no input, or the lines would take more than `limit` bytes.
 */
char *fm_bundle_command(const FmFinding *finding, gsize limit);

/*
 * Reads a bundle in either form, as untrusted data and without unpacking it. The finding has its
 * `id`, `crash.type`, `location`, `harness` and `input`. A file that is no bundle is
 * FM_ERROR_USAGE.
 */
FmFinding *fm_bundle_read(const char *file, GError **error);

/* The same for the content of such a file. */
FmFinding *fm_bundle_parse(GBytes *content, GError **error);
