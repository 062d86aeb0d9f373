#include "harness/repair.h"

#include <string.h>

enum {
    MOST_REPAIRS = 16,
    LONGEST_MINIMUM = 64
};

static bool is_same_call(const FmStep *left, const FmStep *right)
{
    if (g_strcmp0(left->callee, right->callee) != 0 ||
        g_strcmp0(left->signature, right->signature) != 0 ||
        left->arguments->len != right->arguments->len)
        return false;
    for (guint i = 0; i < left->arguments->len; i++) {
        const FmArgument *a = left->arguments->pdata[i], *b = right->arguments->pdata[i];
        if (!g_str_equal(a->text, b->text))
            return false;
    }
    return true;
}

FmStep *fm_repair_find(const FmCallPlan *plan, const FmStep *step)
{
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    FM_EACH(FmStep, other, steps) {
        if (is_same_call(other, step))
            return other;
    }
    return NULL;
}

static bool replace(char **slot, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *result = g_regex_replace(regex, *slot, -1, 0, replacement, 0, NULL);
    bool differs = !g_str_equal(result, *slot);
    g_free(*slot);
    *slot = result;
    return differs;
}

static bool replace_in_step(FmStep *step, const char *pattern, const char *replacement)
{
    bool differs = false;
    FM_EACH(FmArgument, argument, step->arguments)
        differs |= replace(&argument->text, pattern, replacement);
    for (guint i = 0; i < step->setup->len; i++)
        differs |= replace((char **)&step->setup->pdata[i], pattern, replacement);
    return differs;
}

static bool terminate(FmCallPlan *plan)
{
    bool differs = false;
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    FM_EACH(FmStep, step, steps) {
        /* Pieces have no NUL after them, so the input goes in whole. */
        if (step->bypass)
            g_clear_pointer(&step->callee, g_free);
        differs |= replace_in_step(step, "\\binput_(bytes|tail)\\b", "input_terminated");
        replace_in_step(step, "size - cut", "size");
    }
    return differs;
}

static bool fix_options(FmStep *step)
{
    bool differs = step->alternatives->len > 0;
    g_ptr_array_set_size(step->alternatives, 0);
    differs |= replace_in_step(step, "fuzz_number\\(\\d+, (\\d+)\\)", "\\1");
    differs |= replace_in_step(step, "^fuzz_bits\\(.*", "0");
    FM_EACH(FmArgument, argument, step->arguments) {
        differs |= argument->usual != NULL;
        if (argument->usual)
            fm_text_set(&argument->text, argument->usual);
        g_clear_pointer(&argument->usual, g_free);
    }
    differs |= replace_in_step(step, "^fuzz_(option|flag)\\(\\d+\\)$", "0");
    return differs;
}

static bool drop_call(FmCallPlan *plan, const FmStep *step)
{
    if (step->stage != FM_STAGE_FOLLOW && step->stage != FM_STAGE_CONFIGURE)
        return false;
    fm_call_plan_remove(plan, step);
    return true;
}

bool fm_repair_apply(FmCallPlan *plan, FmRepair repair, const FmStep *step)
{
    FmStep *own = step ? fm_repair_find(plan, step) : NULL;
    if (++plan->repairs > MOST_REPAIRS)
        return false;
    if (repair == FM_REPAIR_TERMINATE)
        return terminate(plan);
    if (repair == FM_REPAIR_LENGTHEN) {
        plan->min_size = plan->min_size ? plan->min_size * 4 : 1;
        return plan->min_size <= LONGEST_MINIMUM;
    }
    /* An earlier repair has changed that call already. */
    if (!own)
        return step != NULL;
    if (repair == FM_REPAIR_FIX_OPTIONS && fix_options(own))
        return true;
    if (repair == FM_REPAIR_DROP_RELEASE && own->stage == FM_STAGE_FOLLOW) {
        g_ptr_array_set_size(own->releases, 0);
        own->may_leak = true;
        return true;
    }
    return drop_call(plan, own);
}

bool fm_repair_fix_all_options(FmCallPlan *plan)
{
    bool differs = false;
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    /* Backwards, since a step frees its alternatives, which follow it. */
    for (guint i = steps->len; i-- > 0;)
        differs |= fix_options(steps->pdata[i]);
    return differs;
}
