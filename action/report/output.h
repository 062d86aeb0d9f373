/* Writes a report into the --out folder in every format, and reads it back. */
#pragma once

#include "record/report.h"

/* `root` is a copy of the repository, for excerpts; it may be NULL. */
bool fm_output_write(const FmReport *report, const char *root, const char *out, GError **error);

/*
 * What `out` holds, as untrusted data: the run, its harnesses, coverage totals, changed lines and
 * findings, with their reproducers.
 */
FmReport *fm_output_read(const char *out, GError **error);

/* The same report with each withheld finding cut down to its id and status. */
FmReport *fm_output_redact(const FmReport *report);

/* What a run prints last. Shows withheld findings by id only. */
char *fm_output_terminal_summary(const FmReport *report, const char *out);
