/* The names of the files in the --out folder. */
#pragma once

#include "record/report.h"

#define FM_OUT_JSON "report.json"
#define FM_OUT_SARIF "results.sarif"
#define FM_OUT_SUMMARY "summary.md"
#define FM_OUT_HTML "report.html"
#define FM_OUT_LCOV "coverage.lcov"
#define FM_OUT_FINDINGS "findings"
#define FM_OUT_HARNESSES "harnesses"

typedef enum {
    FM_PART_REPORT,
    FM_PART_INPUT,
    FM_PART_HARNESS,
    FM_PART_PATCH,
    FM_PART_TEST,
    FM_PART_BUNDLE,
    FM_PART_COUNT,
} FmPart;

/* Whether an id or a harness's name can stand as it is in a path, a command and a page. */
bool fm_outpath_is_name(const char *name);

/* The name of a file in a finding's folder, or NULL where the finding has no such part. */
const char *fm_outpath_part_name(const FmFinding *finding, FmPart part);

/* The same as a path below --out. */
char *fm_outpath_of_part(const FmFinding *finding, FmPart part);

/* The path below --out of a harness that a rule or a model wrote and that is in use, or NULL. */
char *fm_outpath_of_harness(const FmHarness *harness);
