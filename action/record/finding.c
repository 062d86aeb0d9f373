#include "record/finding.h"

const char *const fm_status_names[] = {"new", "known", "regressed", "fixed", "dismissed", NULL};

const char *const fm_introduced_names[] = {"unknown", "no", "yes", NULL};

FM_DEFINE_RECORD(FmAnalysis, fm_analysis, FM_FIELD_OF(FmAnalysis, author, ENUM, fm_author_names),
                 FM_FIELD(FmAnalysis, root_cause, STRING),
                 FM_FIELD(FmAnalysis, reachability, STRING),
                 FM_FIELD(FmAnalysis, exploitability, STRING),
                 FM_FIELD(FmAnalysis, attack_scenario, STRING));

FM_DEFINE_RECORD(FmEvent, fm_event, FM_FIELD(FmEvent, time, STRING),
                 FM_FIELD(FmEvent, commit, STRING), FM_FIELD(FmEvent, what, STRING));

FM_DEFINE_RECORD(FmOccurrence, fm_occurrence, FM_FIELD(FmOccurrence, crash_id, STRING),
                 FM_FIELD(FmOccurrence, route, STRING),
                 FM_FIELD_OF(FmOccurrence, place, STRUCT, &fm_frame_type),
                 FM_FIELD_OF(FmOccurrence, harness, RECORD, &fm_harness_type),
                 FM_FIELD(FmOccurrence, input, BYTES));

FM_DEFINE_RECORD(FmFinding, fm_finding, FM_FIELD(FmFinding, id, STRING),
                 FM_FIELD_OF(FmFinding, status, ENUM, fm_status_names),
                 FM_FIELD_OF(FmFinding, introduced, ENUM, fm_introduced_names),
                 FM_FIELD(FmFinding, introduced_by, STRING),
                 FM_FIELD_OF(FmFinding, verdict, ENUM, fm_verdict_names),
                 FM_FIELD_OF(FmFinding, rule_verdict, ENUM, fm_verdict_names),
                 FM_FIELD(FmFinding, verdict_reason, STRING),
                 FM_FIELD_OF(FmFinding, evidence, STRUCT, &fm_evidence_type),
                 FM_FIELD(FmFinding, cwe, STRING),
                 FM_FIELD_OF(FmFinding, severity, ENUM, fm_level_names),
                 FM_FIELD_OF(FmFinding, confidence, ENUM, fm_level_names),
                 FM_FIELD_OF(FmFinding, analysis, STRUCT, &fm_analysis_type),
                 FM_FIELD_OF(FmFinding, location, STRUCT, &fm_frame_type),
                 FM_FIELD_OF(FmFinding, crash, STRUCT, &fm_crash_type),
                 FM_FIELD_OF(FmFinding, harness, STRUCT, &fm_harness_type),
                 FM_FIELD(FmFinding, input, BYTES), FM_FIELD(FmFinding, variants, INPUTS),
                 FM_FIELD_OF(FmFinding, occurrences, RECORDS, &fm_occurrence_type),
                 FM_FIELD(FmFinding, other_ids, STRINGS), FM_FIELD(FmFinding, reported, BOOL),
                 FM_FIELD(FmFinding, call_chain, STRINGS),
                 FM_FIELD_OF(FmFinding, history, RECORDS, &fm_event_type),
                 FM_FIELD(FmFinding, duplicate_of, STRING), FM_FIELD(FmFinding, dismissal, STRING),
                 FM_FIELD_OF(FmFinding, patch, RECORD, &fm_patch_type),
                 FM_FIELD(FmFinding, regression_test, STRING), FM_FIELD(FmFinding, withheld, BOOL),
                 FM_FIELD(FmFinding, alias, STRING), FM_FIELD(FmFinding, private_id, STRING),
                 FM_FIELD(FmFinding, disclosed, BOOL), FM_FIELD(FmFinding, recalled, BOOL),
                 FM_FIELD(FmFinding, run, INT), FM_FIELD(FmFinding, minimised, BOOL),
                 FM_FIELD(FmFinding, digest, STRING));

char *fm_finding_new_alias(void)
{
    return g_strdup_printf("%06x%06x", g_random_int() >> 8, g_random_int() >> 8);
}

bool fm_finding_is_open(const FmFinding *finding)
{
    return finding->status != FM_STATUS_FIXED && finding->status != FM_STATUS_DISMISSED;
}

bool fm_finding_is_doubtful(const FmFinding *finding)
{
    return finding->verdict == FM_VERDICT_HARNESS_BUG ||
           finding->verdict == FM_VERDICT_NEEDS_INVESTIGATION ||
           finding->verdict == FM_VERDICT_NON_REPRODUCIBLE;
}

bool fm_finding_answers_to(const FmFinding *finding, const char *start)
{
    FM_EACH(const char, id, finding->other_ids) {
        if (g_str_has_prefix(id, start))
            return true;
    }
    return g_str_has_prefix(finding->id, start) ||
           (finding->alias && g_str_has_prefix(finding->alias, start)) ||
           (finding->private_id && g_str_has_prefix(finding->private_id, start));
}

static gboolean is_same_line(const void *one, const void *other)
{
    const FmFrame *first = one, *second = other;
    return first->line == second->line && g_strcmp0(first->path, second->path) == 0;
}

GPtrArray *fm_finding_places(const FmFinding *finding)
{
    GPtrArray *places = g_ptr_array_new();
    g_autoptr(GPtrArray) seen = fm_strings_new();
    g_ptr_array_add(places, (FmFrame *)&finding->location);
    fm_strings_add(seen, finding->crash.id ? finding->crash.id : "", NULL);
    FM_EACH(FmOccurrence, occurrence, finding->occurrences) {
        if (occurrence->crash_id && occurrence->place.path &&
            fm_strings_add_once(seen, occurrence->crash_id) &&
            !g_ptr_array_find_with_equal_func(places, &occurrence->place, is_same_line, NULL))
            g_ptr_array_add(places, &occurrence->place);
    }
    return places;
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
