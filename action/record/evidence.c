#include "record/evidence.h"

const char *const fm_verdict_names[] = {"vulnerability",
                                        "library_hardening",
                                        "assertion_failure",
                                        "wrong_result",
                                        "oom",
                                        "timeout",
                                        "harness_bug",
                                        "duplicate",
                                        "non_reproducible",
                                        "needs_investigation",
                                        NULL};

const char *const fm_level_names[] = {"critical", "high", "medium", "low", NULL};
static const char *const repeat_names[] = {"always", "sometimes", "never", NULL};
static const char *const calls_names[] = {"sound", "untested", "guessed", "misused", NULL};

FM_DEFINE_RECORD(FmCondition, fm_condition, FM_FIELD_OF(FmCondition, place, STRUCT, &fm_frame_type),
                 FM_FIELD(FmCondition, crashing, INT), FM_FIELD(FmCondition, clean, INT),
                 FM_FIELD(FmCondition, crashing_bound, INT64),
                 FM_FIELD(FmCondition, clean_bound, INT64));

FM_DEFINE_RECORD(FmEvidence, fm_evidence, FM_FIELD_OF(FmEvidence, repeat, ENUM, repeat_names),
                 FM_FIELD_OF(FmEvidence, calls, ENUM, calls_names),
                 FM_FIELD(FmEvidence, calls_reason, STRING), FM_FIELD(FmEvidence, witness, STRING),
                 FM_FIELD(FmEvidence, program, STRING), FM_FIELD(FmEvidence, comment, STRING),
                 FM_FIELD(FmEvidence, needs_no_input, BOOL),
                 FM_FIELD(FmEvidence, is_from_arguments, BOOL),
                 FM_FIELD(FmEvidence, was_clean, BOOL), FM_FIELD(FmEvidence, is_own_code, BOOL),
                 FM_FIELD_OF(FmEvidence, trail, RECORDS, &fm_frame_type),
                 FM_FIELD(FmEvidence, is_compared, BOOL), FM_FIELD(FmEvidence, first_byte, INT),
                 FM_FIELD(FmEvidence, end_byte, INT),
                 FM_FIELD_OF(FmEvidence, condition, STRUCT, &fm_condition_type),
                 FM_FIELD(FmEvidence, has_opinion, BOOL),
                 FM_FIELD_OF(FmEvidence, opinion, ENUM, fm_verdict_names));
