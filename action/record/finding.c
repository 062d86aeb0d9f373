#include "record/finding.h"

const char *const fm_status_names[] = {"new", "known", "regressed", "fixed", "dismissed", NULL};

const char *const fm_verdict_names[] = {
    "vulnerability", "library_hardening", "assertion_failure",   "oom", "timeout", "harness_bug",
    "duplicate",     "non_reproducible",  "needs_investigation", NULL};

const char *const fm_level_names[] = {"critical", "high", "medium", "low", NULL};

const char *const fm_introduced_names[] = {"unknown", "no", "yes", NULL};

FM_DEFINE_RECORD(FmAnalysis, fm_analysis, FM_FIELD_OF(FmAnalysis, author, ENUM, fm_author_names),
                 FM_FIELD(FmAnalysis, root_cause, STRING),
                 FM_FIELD(FmAnalysis, reachability, STRING),
                 FM_FIELD(FmAnalysis, exploitability, STRING),
                 FM_FIELD(FmAnalysis, attack_scenario, STRING));

FM_DEFINE_RECORD(FmEvent, fm_event, FM_FIELD(FmEvent, time, STRING),
                 FM_FIELD(FmEvent, commit, STRING), FM_FIELD(FmEvent, what, STRING));

FM_DEFINE_RECORD(FmFinding, fm_finding, FM_FIELD(FmFinding, id, STRING),
                 FM_FIELD_OF(FmFinding, status, ENUM, fm_status_names),
                 FM_FIELD_OF(FmFinding, introduced, ENUM, fm_introduced_names),
                 FM_FIELD(FmFinding, introduced_by, STRING),
                 FM_FIELD_OF(FmFinding, verdict, ENUM, fm_verdict_names),
                 FM_FIELD_OF(FmFinding, rule_verdict, ENUM, fm_verdict_names),
                 FM_FIELD(FmFinding, cwe, STRING),
                 FM_FIELD_OF(FmFinding, severity, ENUM, fm_level_names),
                 FM_FIELD_OF(FmFinding, confidence, ENUM, fm_level_names),
                 FM_FIELD_OF(FmFinding, analysis, STRUCT, &fm_analysis_type),
                 FM_FIELD_OF(FmFinding, location, STRUCT, &fm_frame_type),
                 FM_FIELD_OF(FmFinding, crash, STRUCT, &fm_crash_type),
                 FM_FIELD_OF(FmFinding, harness, STRUCT, &fm_harness_type),
                 FM_FIELD(FmFinding, input, BYTES), FM_FIELD(FmFinding, variants, INPUTS),
                 FM_FIELD(FmFinding, call_chain, STRINGS),
                 FM_FIELD_OF(FmFinding, history, RECORDS, &fm_event_type),
                 FM_FIELD(FmFinding, duplicate_of, STRING), FM_FIELD(FmFinding, dismissal, STRING),
                 FM_FIELD_OF(FmFinding, patch, RECORD, &fm_patch_type),
                 FM_FIELD(FmFinding, regression_test, STRING), FM_FIELD(FmFinding, withheld, BOOL),
                 FM_FIELD(FmFinding, run, INT), FM_FIELD(FmFinding, minimised, BOOL),
                 FM_FIELD(FmFinding, digest, STRING));

bool fm_finding_is_open(const FmFinding *finding)
{
    return finding->status != FM_STATUS_FIXED && finding->status != FM_STATUS_DISMISSED;
}

FmFinding *fm_finding_find(const GPtrArray *findings, const char *id)
{
    FM_EACH(FmFinding, finding, findings) {
        if (g_strcmp0(finding->id, id) == 0)
            return finding;
    }
    return NULL;
}

int fm_finding_by_severity(const void *one, const void *other)
{
    return (int)(*(FmFinding *const *)one)->severity - (int)(*(FmFinding *const *)other)->severity;
}
