/* A report as SARIF 2.1.0, within the stricter rules of GitHub's code scanning. */
#pragma once

#include "record/report.h"

/*
 * Whether a finding deserves an alert: it is open, has a place in the repository and is a defect
 * of the project's. What fm_output_redact left of a withheld finding does not.
 */
bool fm_sarif_has_alert(const FmFinding *finding);

/*
 * Every such finding in full, withheld or not, with its reproducer and patch in the alert's text.
 * `category` keeps apart the analyses of one repository; it may be NULL.
 */
char *fm_sarif_render(const FmReport *report, const char *category);
