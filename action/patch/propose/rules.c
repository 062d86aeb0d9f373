#include "patch/propose/rules.h"

enum {
    MOST_CANDIDATES = 10,
    DOUBT_OF_CALLER = 3,
};

#define OVERFLOW "(buffer|container)-(over|under)flow|out-of-bounds|use-after-poison"
#define WILD "segv|bus-error"
#define BOUNDS OVERFLOW "|" WILD "|negative-size|object-size"

static const struct {
    FmRule *propose;
    const char *types; /* of crashes, as a pattern */
    size_t stack;      /* the member of FmCrash whose frames it is given */
    guint frames;
    int rank;
} rules[] = {
    {fm_rule_format, "format|null|use-after|" BOUNDS, offsetof(FmCrash, stack), 3, 0},
    {fm_rule_late_bound, BOUNDS, offsetof(FmCrash, stack), 1, -1},
    {fm_rule_limit, OVERFLOW, offsetof(FmCrash, stack), 2, 0},
    {fm_rule_wrapped_size, "heap-buffer-overflow", offsetof(FmCrash, allocation), 2, 0},
    {fm_rule_allocation, OVERFLOW, offsetof(FmCrash, allocation), 2, 0},
    {fm_rule_string_copy, BOUNDS, offsetof(FmCrash, stack), 1, 1},
    {fm_rule_scan_width, OVERFLOW, offsetof(FmCrash, stack), 1, 0},
    {fm_rule_precision, OVERFLOW, offsetof(FmCrash, stack), 3, 0},
    {fm_rule_unterminated, OVERFLOW, offsetof(FmCrash, stack), 2, 0},
    {fm_rule_step_back, BOUNDS, offsetof(FmCrash, stack), 1, 0},
    {fm_rule_trail, BOUNDS, offsetof(FmCrash, stack), 1, 0},
    {fm_rule_copy_length, BOUNDS, offsetof(FmCrash, stack), 2, 1},
    {fm_rule_passed_length, BOUNDS, offsetof(FmCrash, stack), 4, 2},
    {fm_rule_index, BOUNDS, offsetof(FmCrash, stack), 1, 1},
    {fm_rule_cursor, BOUNDS, offsetof(FmCrash, stack), 1, 1},
    {fm_rule_terminator, OVERFLOW, offsetof(FmCrash, stack), 1, 0},
    {fm_rule_null, "null", offsetof(FmCrash, stack), 1, 0},
    {fm_rule_null_argument, "null-(d|p)|assert", offsetof(FmCrash, stack), 3, 0},
    {fm_rule_assertion, "assert", offsetof(FmCrash, stack), 1, 2},
    {fm_rule_zero, "by-zero", offsetof(FmCrash, stack), 1, 0},
    {fm_rule_moved, "heap-use-after-free", offsetof(FmCrash, stack), 2, 0},
    {fm_rule_early_release, "double-free|use-after-free", offsetof(FmCrash, release), 2, 0},
    {fm_rule_second_release, "double-free", offsetof(FmCrash, stack), 2, 2},
    {fm_rule_recursion, "^stack-overflow", offsetof(FmCrash, stack), 5, 0},
    {fm_rule_short_read, "uninitialized", offsetof(FmCrash, stack), 2, 0},
    {fm_rule_unset_variable, "uninitialized", offsetof(FmCrash, stack), 4, 2},
    {fm_rule_unset_memory, "uninitialized", offsetof(FmCrash, allocation), 1, 2},
    {fm_rule_leak, "leak", offsetof(FmCrash, stack), 3, 0},
};

static int compare_rank(const void *one, const void *other)
{
    return (*(FmCandidate *const *)one)->rank - (*(FmCandidate *const *)other)->rank;
}

bool fm_rules_apply(const FmCrash *crash)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        if (fm_site_name_matches(crash->type, rules[row].types))
            return true;
    }
    return false;
}

GPtrArray *fm_rules_propose(FmBuild *build, const FmCrash *crash, FmDeadline deadline)
{
    g_autoptr(GHashTable) sites =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fm_site_free);
    FmRepair repair = {build, crash, deadline, sites,
                       g_ptr_array_new_with_free_func((GDestroyNotify)fm_candidate_free)};
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        if (!fm_site_name_matches(crash->type, rules[row].types))
            continue;
        const GPtrArray *stack = G_STRUCT_MEMBER(GPtrArray *, crash, rules[row].stack);
        for (guint depth = 0; depth < rules[row].frames; depth++) {
            const FmSite *site = fm_repair_site(&repair, stack, depth);
            repair.rank = rules[row].rank + depth * DOUBT_OF_CALLER;
            if (site)
                rules[row].propose(&repair, site);
        }
    }
    g_ptr_array_sort(repair.candidates, compare_rank);
    g_ptr_array_set_size(repair.candidates, MIN(repair.candidates->len, MOST_CANDIDATES));
    return repair.candidates;
}
