/* The repair rules, which need no model. */
#pragma once

#include "patch/propose/repair.h"

/* Whether any rule is for this type of crash. */
bool fm_rules_apply(const FmCrash *crash);

/* The FmCandidate that the rules offer for a crash in `build`, the likeliest first. */
GPtrArray *fm_rules_propose(FmBuild *build, const FmCrash *crash, FmDeadline deadline);

/* rules_string.c */
FmRule fm_rule_format, fm_rule_string_copy, fm_rule_scan_width, fm_rule_precision,
    fm_rule_unterminated, fm_rule_terminator;

/* rules_bound.c */
FmRule fm_rule_limit, fm_rule_allocation, fm_rule_copy_length, fm_rule_index, fm_rule_step_back,
    fm_rule_cursor;

/* rules_condition.c */
FmRule fm_rule_late_bound, fm_rule_assertion;

/* rules_trail.c */
FmRule fm_rule_trail, fm_rule_passed_length;

/* rules_value.c */
FmRule fm_rule_null, fm_rule_null_argument, fm_rule_zero;

/* rules_lifetime.c */
FmRule fm_rule_early_release, fm_rule_second_release, fm_rule_moved, fm_rule_leak;

/* rules_amount.c */
FmRule fm_rule_wrapped_size, fm_rule_recursion;

/* rules_unset.c */
FmRule fm_rule_short_read, fm_rule_unset_variable, fm_rule_unset_memory;
