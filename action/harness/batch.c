#include "harness/batch.h"

#include <string.h>

#include "base/log.h"
#include "harness/repair.h"
#include "harness/write.h"

enum {
    LONGEST_COMPLAINT = 160
};

FmCandidate *fm_candidate_new(FmCallPlan *plan, const char *key)
{
    FmCandidate candidate = {plan, g_strdup(key), .corpus = fm_inputs_new(),
                             .crashes = fm_inputs_new()};
    return g_memdup2(&candidate, sizeof candidate);
}

static void candidate_free(void *data)
{
    FmCandidate *candidate = data;
    fm_call_plan_free(candidate->plan);
    g_free(candidate->key);
    g_clear_pointer(&candidate->all_includes, g_ptr_array_unref);
    g_free(candidate->problem);
    g_ptr_array_unref(candidate->corpus);
    g_ptr_array_unref(candidate->crashes);
    g_free(candidate);
}

GPtrArray *fm_candidate_list_new(void)
{
    return g_ptr_array_new_with_free_func(candidate_free);
}

static void refuse(FmCandidate *candidate, const char *complaint)
{
    const char *start = strstr(complaint, "error: ");
    start = start ? start + strlen("error: ") : complaint;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    g_autofree char *clipped = fm_text_clip(line, LONGEST_COMPLAINT);
    candidate->problem = g_strdup_printf("Its harness does not compile: %s.", clipped);
    candidate->is_tried = true;
}

static bool include_all(FmCandidate *candidate)
{
    if (!candidate->all_includes)
        return false;
    g_ptr_array_unref(candidate->plan->preamble);
    candidate->plan->preamble = g_steal_pointer(&candidate->all_includes);
    return true;
}

/* Removes the call that a complaint is about, where the harness can do without it. */
static bool drop_call(FmCandidate *candidate, int line)
{
    FmStep *step = fm_write_locate_candidate(candidate->plan, line);
    if (!step || (step->stage != FM_STAGE_FOLLOW && step->stage != FM_STAGE_CONFIGURE))
        return false;
    fm_log_debug("%s does without %s, which does not compile", candidate->plan->name,
                 step->function);
    fm_call_plan_remove(candidate->plan, step);
    return true;
}

/* Mends or refuses each candidate that the compiler or linker names. Returns whether any was. */
static bool heed(const GPtrArray *members, const char *complaints)
{
    bool is_heeded = false;
    FM_EACH(FmCandidate, candidate, members) {
        g_autofree char *pattern = g_strdup_printf(
            "^.*\\bcandidate_%d:(\\d+)(:\\d+: (fatal )?error: .*| .*|$)", candidate->position);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, complaints, 0, &match))
            continue;
        g_autofree char *complaint = g_match_info_fetch(match, 0);
        g_autofree char *line = g_match_info_fetch(match, 1);
        bool lacks_header =
            g_regex_match_simple("undeclared|unknown type|incomplete", complaint, G_REGEX_RAW, 0);
        if (!(lacks_header && include_all(candidate)) &&
            !drop_call(candidate, (int)g_ascii_strtoll(line, NULL, 10)) &&
            !fm_repair_fix_all_options(candidate->plan))
            refuse(candidate, strstr(complaint, "error: ") ? complaint : complaints);
        is_heeded = true;
    }
    return is_heeded;
}

static bool includes_same(const FmCallPlan *left, const FmCallPlan *right)
{
    g_autofree char *a = fm_strings_join(left->preamble, "\n");
    g_autofree char *b = fm_strings_join(right->preamble, "\n");
    return g_str_equal(a, b);
}

/* The fault is in a table of choices, in the mixture of headers, or else in those of the first. */
static void narrow(const GPtrArray *members, const char *complaints)
{
    const FmCandidate *first = members->pdata[0];
    bool is_simplified = false;
    for (guint i = 0; strstr(complaints, "__const.pick_") && i < members->len; i++)
        is_simplified |= fm_repair_fix_all_options(((FmCandidate *)members->pdata[i])->plan);
    if (is_simplified)
        return;
    bool is_mixed = false;
    FM_EACH(FmCandidate, candidate, members) {
        if (!includes_same(candidate->plan, first->plan)) {
            candidate->problem = g_strdup("It waits for a trial with its own headers.");
            is_mixed = true;
        }
    }
    for (guint i = 0; !is_mixed && i < members->len; i++)
        refuse(members->pdata[i], complaints);
}

FmHarness *fm_batch_compile(FmBuild *build, const GPtrArray *candidates, FmDeadline deadline)
{
    for (;;) {
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        g_autoptr(GPtrArray) plans = g_ptr_array_new();
        FM_EACH(FmCandidate, candidate, candidates) {
            if (candidate->problem)
                continue;
            candidate->position = (int)members->len;
            g_ptr_array_add(members, candidate);
            g_ptr_array_add(plans, candidate->plan);
        }
        if (members->len == 0)
            return NULL;
        g_autoptr(FmHarness) batch = fm_write_batch(plans);
        g_autoptr(GError) error = NULL;
        g_autoptr(FmTarget) target =
            fm_build_target(build, batch, FM_VARIANT_LIBFUZZER, deadline, &error);
        if (target)
            return g_steal_pointer(&batch);
        fm_log_debug("candidates: %s", error->message);
        if (!g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
            return NULL;
        if (!heed(members, error->message))
            narrow(members, error->message);
    }
}

void fm_batch_select(FmTarget *target, const FmCandidate *candidate)
{
    g_autofree char *position = g_strdup_printf("%d", candidate->position);
    fm_sandbox_setenv(target->sandbox, FM_BATCH_VARIABLE, position);
}

FmHarness *fm_batch_compile_alone(FmBuild *build, FmCandidate *candidate, FmDeadline deadline)
{
    for (;;) {
        g_autoptr(FmHarness) harness = fm_write_harness(candidate->plan);
        g_autoptr(GError) error = NULL;
        fm_target_free(fm_build_target(build, harness, FM_VARIANT_LIBFUZZER, deadline, &error));
        if (!g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
            return g_steal_pointer(&harness);
        if (!include_all(candidate) && !fm_repair_fix_all_options(candidate->plan)) {
            refuse(candidate, error->message);
            return NULL;
        }
    }
}
