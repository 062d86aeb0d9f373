/* Writes a report into the --out folder in every format, and reads it back. */
#pragma once

#include "record/report.h"

/*
 * `root` is a copy of the repository, for excerpts; it may be NULL. Removes the files of an earlier
 * report that no longer apply, and no others.
 */
bool fm_output_write(const FmReport *report, const char *root, const char *out, GError **error);

/*
 * What `out` holds, as untrusted data: all of the report but its coverage by line, its call graph,
 * its recipes and its findings' variants. Ids are safe in a path and a command.
 */
FmReport *fm_output_read(const char *out, GError **error);

/*
 * The same report with each withheld finding, and its duplicates, cut down to id and status. If
 * there is one, all else that could point at it goes too: coverage by line, gaps, the call graph,
 * notes, crash counts, and messages that name its function, file or type.
 */
FmReport *fm_output_redact(const FmReport *report);

/* Whether a finding was cut down in that way, so that its verdict and severity mean nothing. */
bool fm_output_is_redacted(const FmFinding *finding);

/* Writes into `folder` as much of `out` as anybody may see. */
bool fm_output_publish_copy(const char *out, const char *folder, GError **error);

/*
 * What a run prints last. Shows withheld findings by id only. `flags` is what must follow
 * `fuzzmend reproduce ID` in the current folder, starting with a space, or NULL.
 */
char *fm_output_terminal_summary(const FmReport *report, const char *out, const char *flags);
