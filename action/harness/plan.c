#include "harness/plan.h"

#include <string.h>

static const char *const doubt_names[] = {"none",   "null", "number", "index",
                                          "choice", "room", NULL};
static const char *const stage_names[] = {"create", "configure", "feed", "drive", "follow", NULL};

FM_DEFINE_RECORD(FmArgument, fm_argument, FM_FIELD(FmArgument, text, STRING),
                 FM_FIELD(FmArgument, usual, STRING), FM_FIELD(FmArgument, parameter, STRING),
                 FM_FIELD_OF(FmArgument, doubt, ENUM, doubt_names),
                 FM_FIELD(FmArgument, option, INT));

FM_DEFINE_RECORD(FmStep, fm_step, FM_FIELD_OF(FmStep, stage, ENUM, stage_names),
                 FM_FIELD(FmStep, function, STRING), FM_FIELD(FmStep, signature, STRING),
                 FM_FIELD(FmStep, condition, STRING), FM_FIELD(FmStep, rounds, INT),
                 FM_FIELD(FmStep, setup, STRINGS), FM_FIELD(FmStep, result, STRING),
                 FM_FIELD(FmStep, callee, STRING),
                 FM_FIELD_OF(FmStep, arguments, RECORDS, &fm_argument_type),
                 FM_FIELD_OF(FmStep, alternatives, RECORDS, &fm_step_type),
                 FM_FIELD(FmStep, choice, INT), FM_FIELD(FmStep, bypass, STRING),
                 FM_FIELD(FmStep, test, STRING), FM_FIELD(FmStep, guard, STRING),
                 FM_FIELD_OF(FmStep, children, RECORDS, &fm_step_type),
                 FM_FIELD(FmStep, releases, STRINGS), FM_FIELD(FmStep, cleanup, STRINGS),
                 FM_FIELD(FmStep, may_leak, BOOL), FM_FIELD(FmStep, toggle, INT),
                 FM_FIELD(FmStep, presumes, BOOL), FM_FIELD(FmStep, edits, BOOL));

FM_DEFINE_RECORD(FmSnippet, fm_snippet, FM_FIELD(FmSnippet, name, STRING),
                 FM_FIELD(FmSnippet, text, STRING));

FM_DEFINE_RECORD(FmCallPlan, fm_call_plan, FM_FIELD(FmCallPlan, name, STRING),
                 FM_FIELD(FmCallPlan, entry, STRING),
                 FM_FIELD_OF(FmCallPlan, language, ENUM, fm_language_names),
                 FM_FIELD(FmCallPlan, catches, BOOL), FM_FIELD(FmCallPlan, exactness, INT),
                 FM_FIELD(FmCallPlan, may_need_state, BOOL),
                 FM_FIELD(FmCallPlan, expects_throws, BOOL),
                 FM_FIELD(FmCallPlan, preamble, STRINGS),
                 FM_FIELD_OF(FmCallPlan, snippets, RECORDS, &fm_snippet_type),
                 FM_FIELD_OF(FmCallPlan, steps, RECORDS, &fm_step_type),
                 FM_FIELD(FmCallPlan, options, INT), FM_FIELD(FmCallPlan, min_size, INT),
                 FM_FIELD(FmCallPlan, max_size, INT), FM_FIELD(FmCallPlan, repairs, INT));

enum {
    MOST_OPTIONS = 4096
};

static void collect(GPtrArray *all, const GPtrArray *steps)
{
    FM_EACH(FmStep, step, steps) {
        g_ptr_array_add(all, step);
        collect(all, step->alternatives);
        collect(all, step->children);
    }
}

GPtrArray *fm_call_plan_steps(const FmCallPlan *plan)
{
    GPtrArray *all = g_ptr_array_new();
    collect(all, plan->steps);
    return all;
}

/* A plan comes from the state, which anybody may have written. */
static bool is_whole(const FmCallPlan *plan)
{
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    FM_EACH(const FmStep, step, steps) {
        FM_EACH(const FmArgument, argument, step->arguments) {
            if (!argument->text || !argument->parameter || argument->option < 0 ||
                argument->option > plan->options)
                return false;
        }
        if (step->choice < 0 || step->choice > plan->options)
            return false;
        FM_EACH(const FmStep, alternative, step->alternatives) {
            if (!alternative->callee || !step->callee)
                return false;
        }
    }
    FM_EACH(const FmSnippet, snippet, plan->snippets) {
        if (!snippet->name || !snippet->text)
            return false;
    }
    return plan->name && plan->entry && plan->options >= 0 && plan->options <= MOST_OPTIONS;
}

FmCallPlan *fm_call_plan_of(const FmHarness *harness)
{
    if (harness->origin != FM_ORIGIN_GENERATED || !harness->plan)
        return NULL;
    g_autoptr(FmCallPlan) plan = fm_record_parse(&fm_call_plan_type, harness->plan, NULL);
    return plan && is_whole(plan) ? g_steal_pointer(&plan) : NULL;
}

bool fm_step_contains(const FmStep *outer, const FmStep *step)
{
    FM_EACH(const FmStep, child, outer->children) {
        if (fm_step_contains(child, step))
            return true;
    }
    return outer == step;
}

void fm_call_plan_remove(FmCallPlan *plan, const FmStep *step)
{
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    if (g_ptr_array_remove(plan->steps, (FmStep *)step))
        return;
    FM_EACH(FmStep, parent, steps) {
        if (g_ptr_array_remove(parent->children, (FmStep *)step) ||
            g_ptr_array_remove(parent->alternatives, (FmStep *)step))
            return;
    }
}

size_t fm_input_size_before_options(GBytes *input)
{
    gsize size;
    const char *data = g_bytes_get_data(input, &size);
    const char *marker =
        size ? memmem(data, size, FM_OPTIONS_MARKER, strlen(FM_OPTIONS_MARKER)) : NULL;
    return marker ? (gsize)(marker - data) : size;
}

GBytes *fm_input_with_options(GBytes *input, const GByteArray *options)
{
    GByteArray *result = g_byte_array_new();
    g_byte_array_append(result, g_bytes_get_data(input, NULL), fm_input_size_before_options(input));
    if (options->len > 0) {
        g_byte_array_append(result, (const guint8 *)FM_OPTIONS_MARKER, strlen(FM_OPTIONS_MARKER));
        g_byte_array_append(result, options->data, options->len);
    }
    return g_byte_array_free_to_bytes(result);
}

GByteArray *fm_input_options(GBytes *input, int count)
{
    GByteArray *options = g_byte_array_new_take(g_malloc0(count + 1), count);
    gsize size, start = fm_input_size_before_options(input) + strlen(FM_OPTIONS_MARKER);
    const guint8 *data = g_bytes_get_data(input, &size);
    if (start < size)
        memcpy(options->data, data + start, MIN(size - start, (gsize)count));
    return options;
}
