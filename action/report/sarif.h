/* A report as SARIF 2.1.0, within the stricter rules of GitHub's code scanning. */
#pragma once

#include "record/report.h"

/*
 * Whether a finding deserves an alert: it is open, has a place in the repository and is a defect
 * of the project's. What fm_output_redact left of a withheld finding does not.
 */
bool fm_sarif_has_alert(const FmFinding *finding);

/*
 * Every such finding, with its reproducer and patch in the alert's text. A withheld one has only
 * its kind and place, and only in a report of the default branch. One that was recalled has the
 * text of its alert, if that is given as its root cause. `category` keeps apart the analyses of one
 * repository; it may be NULL.
 */
char *fm_sarif_render(const FmReport *report, const char *category);

/*
 * The finding that an alert's text refers to, with its `id`, `alias`, `crash.id` and
 * `crash.function_digest`; or NULL. GitHub rewrites the text, but no word of letters and digits.
 */
FmFinding *fm_sarif_read_reference(const char *text);
