/* One bug: its crash, its reproducer, our judgement of it and its history. */
#pragma once

#include "record/crash.h"
#include "record/evidence.h"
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

/* A crash of the same bug as a finding's own, at another place or through other callers. */
typedef struct {
    char *crash_id;
    char *route; /* as fm_crash_route gives it */
    FmFrame place;
    FmHarness *harness; /* NULL for the finding's own */
    GBytes *input;
} FmOccurrence;
FM_DECLARE_RECORD(FmOccurrence, fm_occurrence)

typedef struct {
    char *id;
    char *alias;      /* random, and so fit to be shown where the id would give its place away */
    char *private_id; /* where `id` has been replaced by the alias */
    FmStatus status;
    FmIntroduced introduced;
    char *introduced_by; /* the commit that bisection named */
    FmEvidence evidence;
    FmVerdict verdict;
    FmVerdict rule_verdict; /* before any model had its say */
    char *verdict_reason;   /* one sentence on the evidence that decided */
    char *cwe;              /* "CWE-122" */
    FmLevel severity;
    FmLevel confidence;
    FmAnalysis analysis;
    FmFrame location; /* always a file of the repository */
    FmCrash crash;
    FmHarness harness;      /* as it was when it found the bug */
    GBytes *input;          /* the minimised reproducer */
    GPtrArray *variants;    /* GBytes: other inputs of this bug, under the same harness */
    GPtrArray *occurrences; /* FmOccurrence */
    GPtrArray *other_ids;   /* that its places have by themselves; a dismissal may name any */
    GPtrArray *call_chain;  /* from the public API to the crash */
    GPtrArray *history;     /* FmEvent, oldest first */
    char *duplicate_of;
    char *dismissal; /* the reason given */
    FmPatch *patch;
    char *regression_test; /* source text, in the harness's language */
    bool withheld;         /* the disclosure rule keeps its details out of public places */
    int run;               /* the number of the run in which it became new or regressed */
    bool reported;         /* since then a run has failed on it, or has shown that none would */
    bool disclosed;        /* a maintainer has ended that */
    bool recalled;         /* it came back from GitHub, and has not been seen to crash since */
    bool minimised;        /* `input` is as small as we can make it */
    char *digest;          /* of the project, when it last failed in full */
} FmFinding;
FM_DECLARE_RECORD(FmFinding, fm_finding)

char *fm_finding_new_alias(void);

/* Whether it is new, known or regressed. */
bool fm_finding_is_open(const FmFinding *finding);

/* Whether its verdict leaves open that the project has a bug there at all. */
bool fm_finding_is_doubtful(const FmFinding *finding);

/* Whether `start` is the start of its id, its alias or one of its other ids. */
bool fm_finding_answers_to(const FmFinding *finding, const char *start);

/* Borrows the FmFrame of each statement at which it was seen, its own first. */
GPtrArray *fm_finding_places(const FmFinding *finding);

/* The finding with `id` in `findings`, or NULL. */
FmFinding *fm_finding_find(const GPtrArray *findings, const char *id);

/* For g_ptr_array_sort: the most severe first. */
int fm_finding_by_severity(const void *one, const void *other);
