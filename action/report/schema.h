/* report.json, a public interface that docs/reports.md describes, to and from a report. */
#pragma once

#include "record/report.h"

cJSON *fm_schema_write(const FmReport *report);

/*
 * What report.json names by a path, such as a finding's input, is left
 * empty. A document that is no report, or is of a later schema, is FM_ERROR_USAGE.
 */
FmReport *fm_schema_read(const cJSON *published, GError **error);
