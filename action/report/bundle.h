/* One file that holds all that is needed to reproduce a finding without its state folder. */
#pragma once

#include "record/report.h"

/* Its name in findings/ID/. */
#define FM_BUNDLE_NAME "bundle.tar.gz"

/*
 * Holds the finding, its input and its harness; given a `recipe`, reproduce.sh for clang; and given
 * a `report` in Markdown, that with the patch and the regression test.
 */
GBytes *fm_bundle_make(const FmFinding *finding, const char *recipe, const char *report,
                       GError **error);

/*
 * Two lines of shell that carry a bundle as text and give it to `fuzzmend reproduce --bundle`.
 * NULL where the finding has no input, or the lines would take more than `limit` bytes.
 */
char *fm_bundle_command(const FmFinding *finding, gsize limit);

/*
 * Reads a bundle in any form, as untrusted data and without unpacking it. The finding has its
 * `id`, `crash.type`, `location`, `harness` and `input`. A file that is no bundle is
 * FM_ERROR_USAGE.
 */
FmFinding *fm_bundle_read(const char *file, const char *identity, GError **error);

/* The same for the content of such a file that is not encrypted. */
FmFinding *fm_bundle_parse(GBytes *content, GError **error);

/* The bundle in `content`, opened with FUZZMEND_STATE_KEY or an SSH `identity` (see crypto/age.h).
 */
GBytes *fm_bundle_decrypt(GBytes *content, const char *identity, GError **error);

/* The files of a bundle by name, each a GBytes. */
GHashTable *fm_bundle_members(GBytes *content, GError **error);
