/* One bug: its crash, its reproducer, our judgement of it and its history. */
#pragma once

#include "record/crash.h"
#include "record/harness.h"
#include "record/patch.h"

typedef enum {
    FM_STATUS_NEW,
    FM_STATUS_KNOWN,
    FM_STATUS_REGRESSED,
    FM_STATUS_FIXED,
    FM_STATUS_DISMISSED,
} FmStatus;
extern const char *const fm_status_names[];

typedef enum {
    FM_VERDICT_VULNERABILITY,
    FM_VERDICT_LIBRARY_HARDENING,
    FM_VERDICT_ASSERTION_FAILURE,
    FM_VERDICT_OOM,
    FM_VERDICT_TIMEOUT,
    FM_VERDICT_HARNESS_BUG,
    FM_VERDICT_DUPLICATE,
    FM_VERDICT_NON_REPRODUCIBLE,
    FM_VERDICT_NEEDS_INVESTIGATION,
} FmVerdict;
extern const char *const fm_verdict_names[];

/* A severity, or, without the first, a confidence. */
typedef enum {
    FM_LEVEL_CRITICAL,
    FM_LEVEL_HIGH,
    FM_LEVEL_MEDIUM,
    FM_LEVEL_LOW,
} FmLevel;
extern const char *const fm_level_names[];

typedef enum {
    FM_INTRODUCED_UNKNOWN, /* no base, or no way to compare with it */
    FM_INTRODUCED_NO,
    FM_INTRODUCED_YES,
} FmIntroduced;
extern const char *const fm_introduced_names[];

typedef struct {
    FmAuthor author;
    char *root_cause;
    char *reachability;
    char *exploitability;
    char *attack_scenario;
} FmAnalysis;
FM_DECLARE_RECORD(FmAnalysis, fm_analysis)

typedef struct {
    char *time;
    char *commit;
    char *what; /* "found", "fixed", "regressed", ... */
} FmEvent;
FM_DECLARE_RECORD(FmEvent, fm_event)

typedef struct {
    char *id;
    FmStatus status;
    FmIntroduced introduced;
    char *introduced_by; /* the commit that bisection named */
    FmVerdict verdict;
    FmVerdict rule_verdict; /* before any model had its say */
    char *cwe;              /* "CWE-122" */
    FmLevel severity;
    FmLevel confidence;
    FmAnalysis analysis;
    FmFrame location; /* always a file of the repository */
    FmCrash crash;
    FmHarness harness;     /* as it was when it found the bug */
    GBytes *input;         /* the minimised reproducer */
    GPtrArray *variants;   /* GBytes: other inputs of this bug, under the same harness */
    GPtrArray *call_chain; /* from the public API to the crash */
    GPtrArray *history;    /* FmEvent, oldest first */
    char *duplicate_of;
    char *dismissal; /* the reason given */
    FmPatch *patch;
    char *regression_test; /* source text, in the harness's language */
    bool withheld;         /* the disclosure rule keeps its details out of public places */
    int run;               /* the number of the run in which it became new or regressed */
    bool minimised;        /* `input` is as small as we can make it */
    char *digest;          /* of the project, when it last failed in full */
} FmFinding;
FM_DECLARE_RECORD(FmFinding, fm_finding)

/* Whether it is new, known or regressed. */
bool fm_finding_is_open(const FmFinding *finding);

/* The finding with `id` in `findings`, or NULL. */
FmFinding *fm_finding_find(const GPtrArray *findings, const char *id);

/* For g_ptr_array_sort: the most severe first. */
int fm_finding_by_severity(const void *one, const void *other);
