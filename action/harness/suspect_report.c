/* What a sanitizer's report alone says against the harness. */
#include <string.h>

#include "harness/suspect.h"
#include "harness/words.h"

static const FmCallable *callable_of(const FmSuspect *suspect, const FmStep *step)
{
    return step ? fm_catalog_find(suspect->catalog, step->signature) : NULL;
}

static bool is_optional(const FmStep *step)
{
    return step && (step->stage == FM_STAGE_FOLLOW || step->stage == FM_STAGE_CONFIGURE);
}

static bool is_feeding(FmPlace place)
{
    return place.step && place.step->stage == FM_STAGE_FEED && !place.releases;
}

/* Like realloc: the call frees an object of the caller's, and its result is to take the place. */
static bool drops_new_address(const FmSuspect *suspect, const FmStep *step)
{
    const FmCallable *callable = callable_of(suspect, step);
    const FmType *result = callable ? &callable->function->result : NULL;
    return result && result->depth > 0 && result->name && !suspect->freed.releases &&
           fm_callable_subject(callable, result->name) && suspect->allocated.step != step;
}

FmBlame fm_suspect_lifetime(const FmSuspect *suspect)
{
    FmPlace at = suspect->at, freed = suspect->freed, allocated = suspect->allocated;
    if (fm_suspect_is(suspect, "bad-free alloc-dealloc-mismatch new-delete-type-mismatch")) {
        if (at.releases && at.depth <= 2)
            return (FmBlame){
                FM_FAULT_OURS,
                "The harness frees something in a way that the library did not allocate it.",
                FM_REPAIR_DROP_RELEASE, at.step};
        if (!allocated.step || allocated.is_direct)
            return (FmBlame){
                FM_FAULT_UNCLEAR,
                "The library may have taken over memory that the harness only lent it.",
                is_optional(at.step) ? FM_REPAIR_DROP_CALL : 0, at.step};
    }
    if (fm_suspect_is(suspect, "stack-use-after-scope stack-use-after-return") &&
        suspect->crash->variable &&
        fm_source_mentions(suspect->experiment->harness->source, suspect->crash->variable))
        return (FmBlame){
            FM_FAULT_OURS,
            "The library keeps a pointer to a variable of the harness for longer than that lasts.",
            FM_REPAIR_DROP_CALL, at.step};
    if (!fm_suspect_is(suspect, "heap-use-after-free double-free"))
        return (FmBlame){0};
    if (drops_new_address(suspect, freed.step))
        return (FmBlame){
            FM_FAULT_OURS,
            "The call moves its object and returns the new address, which the harness drops.",
            FM_REPAIR_DROP_CALL, freed.step};
    if (allocated.is_direct)
        return (FmBlame){FM_FAULT_OURS,
                         "The library keeps or frees memory that the harness only lent it.",
                         FM_REPAIR_DROP_CALL, allocated.step ? allocated.step : freed.step};
    /* A stack too deep to show the harness's frame is well inside the library's own work. */
    bool is_one_call =
        freed.step == at.step || (is_feeding(at) && (!freed.step || is_feeding(freed)));
    if (is_one_call && freed.releases == at.releases)
        return (FmBlame){0};
    if (freed.releases)
        return (FmBlame){FM_FAULT_OURS, "The harness frees something that the library still owns.",
                         FM_REPAIR_DROP_RELEASE, freed.step};
    if (is_optional(freed.step))
        return (FmBlame){FM_FAULT_OURS,
                         "The harness goes on with an object after a call that frees it.",
                         FM_REPAIR_DROP_CALL, freed.step};
    /* A parser that frees what it allocated itself, and leaves a pointer to it, has a bug. */
    if (allocated.step && allocated.step == freed.step && allocated.depth > 1 && at.depth > 0)
        return (FmBlame){0};
    return (FmBlame){
        FM_FAULT_UNCLEAR,
        "One call frees what a later one uses, and the harness may be meant to know that."};
}

static FmBlame judge_variable(const FmSuspect *suspect, const char *variable)
{
    FM_EACH(const FmStep, step, suspect->earlier) {
        FM_EACH(const FmArgument, argument, step->arguments) {
            if (!fm_source_mentions(argument->text, variable))
                continue;
            /* Only a rare input outgrows megabytes, which is no reason to retire the harness. */
            bool is_rare = g_str_equal(variable, "fuzz_space") && !is_optional(step);
            if (argument->doubt == FM_DOUBT_ROOM || *argument->text == '&')
                return (FmBlame){
                    FM_FAULT_OURS,
                    "The harness guessed how much room the call needs, and guessed too little.",
                    is_rare ? FM_REPAIR_NONE : FM_REPAIR_DROP_CALL, step};
            if (argument->doubt != FM_DOUBT_NONE)
                return (FmBlame){
                    FM_FAULT_UNCLEAR,
                    "The size that the harness gives for its buffer may be in another unit."};
        }
    }
    return (FmBlame){0};
}

/* Whether the call that takes the input also takes a number or an array that we made up. */
static bool has_second_measure(const FmSuspect *suspect)
{
    FM_EACH(const FmStep, step, suspect->earlier) {
        bool takes_bytes = step->stage == FM_STAGE_FEED, has_measure = false;
        FM_EACH(const FmArgument, argument, step->arguments) {
            bool is_subject = fm_source_mentions(argument->text, "subject_bytes");
            takes_bytes |= is_subject && step == suspect->at.step;
            has_measure |= (argument->doubt == FM_DOUBT_NUMBER && argument->option) ||
                           (is_subject && step->stage == FM_STAGE_FEED);
        }
        if (takes_bytes && has_measure)
            return true;
    }
    return false;
}

static bool is_aligned_load(const FmCrash *crash)
{
    return crash->access == FM_ACCESS_READ && crash->access_size > 0 && crash->statement &&
           g_str_has_suffix(crash->type, "buffer-overflow") &&
           crash->region_offset % crash->access_size != 0 &&
           g_regex_match_simple("_mm\\d*_load_(si|p[sd])", crash->statement, G_REGEX_RAW, 0);
}

FmBlame fm_suspect_memory(const FmSuspect *suspect)
{
    const FmCrash *crash = suspect->crash;
    if (is_aligned_load(crash))
        return (FmBlame){FM_FAULT_UNCLEAR, "It is an aligned vector load that starts inside the "
                                           "buffer, which cannot fault and is often meant."};
    if (suspect->at.is_direct && suspect->at.step)
        return (FmBlame){FM_FAULT_OURS, "The harness fails in its own code.", FM_REPAIR_DROP_CALL,
                         suspect->at.step};
    if (crash->variable && fm_suspect_is(suspect, "global-buffer-overflow stack-buffer-*")) {
        bool is_ours =
            fm_suspect_is(suspect, "global-*") ||
            (crash->report && g_regex_match_simple("in frame\\n[^\\n]*LLVMFuzzerTestOneInput",
                                                   crash->report, G_REGEX_RAW, 0));
        return is_ours || !crash->report || !strstr(crash->report, "in frame")
                   ? judge_variable(suspect, crash->variable)
                   : (FmBlame){0};
    }
    if (!suspect->allocated.is_direct || !fm_suspect_is(suspect, "heap-buffer-overflow"))
        return (FmBlame){0};
    if (suspect->allocated.step)
        return (FmBlame){0};
    if (has_second_measure(suspect))
        return (FmBlame){FM_FAULT_UNCLEAR, "The call runs past its input, and takes a further size "
                                           "or array that may have to match it."};
    if (crash->access == FM_ACCESS_WRITE)
        return (FmBlame){FM_FAULT_UNCLEAR,
                         "The call writes past its input, and may expect spare room there."};
    return (FmBlame){0};
}

static bool asserts_argument(const FmSuspect *suspect)
{
    const FmCrash *crash = suspect->crash;
    FM_EACH(const FmArgument, argument, suspect->at.step->arguments) {
        g_autofree char *name = g_regex_escape_string(argument->parameter, -1);
        /* What the input holds, as in data[0], is no matter of how the call was made. */
        g_autofree char *pattern = g_strdup_printf("(?<![\\w*>.])%s\\b(?!\\[)", name);
        if (*name && crash->statement &&
            g_regex_match_simple(pattern, crash->statement, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

FmBlame fm_suspect_precondition(const FmSuspect *suspect)
{
    enum {
        SHALLOW = 2,
        SHORT_INPUT = 16
    };
    const FmStep *step = suspect->at.step;
    bool stops =
        fm_suspect_is(suspect, "assertion-failure abort illegal-instruction uncaught-exception");
    if (!step)
        return (FmBlame){0};
    if (step->stage == FM_STAGE_CREATE && !suspect->at.releases)
        return (FmBlame){FM_FAULT_OURS,
                         "It happens while the harness sets things up, before any input is passed.",
                         FM_REPAIR_FIX_OPTIONS, step};
    if (step->stage == FM_STAGE_CONFIGURE)
        return (FmBlame){
            FM_FAULT_OURS,
            "It happens in a setting that the harness makes, before any input is passed.",
            FM_REPAIR_DROP_CALL, step};
    if (stops && step->stage == FM_STAGE_FOLLOW)
        return (FmBlame){suspect->at.depth <= SHALLOW ? FM_FAULT_OURS : FM_FAULT_UNCLEAR,
                         "The harness makes a call on the result whose precondition may not hold.",
                         FM_REPAIR_DROP_CALL, step};
    if (stops && suspect->at.depth <= SHALLOW && !suspect->at.releases &&
        asserts_argument(suspect)) {
        bool is_short = fm_input_size_before_options(suspect->experiment->input) < SHORT_INPUT;
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The assertion is about an argument, so it may be a precondition of the call.",
            is_short ? FM_REPAIR_LENGTHEN : FM_REPAIR_NONE};
    }
    if (suspect->plan->may_need_state && stops && suspect->at.depth <= SHALLOW)
        return (FmBlame){FM_FAULT_UNCLEAR,
                         "The assertion may be about the state of the object, which may need "
                         "more setting up than the harness does."};
    if (stops && step->stage == FM_STAGE_DRIVE && suspect->at.depth <= SHALLOW)
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The assertion may be about the order in which the harness makes its calls."};
    if (step->stage == FM_STAGE_FOLLOW && step->presumes && !suspect->at.releases)
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The harness makes a call on the result that may be meant for another kind of value.",
            FM_REPAIR_DROP_CALL, step};
    if (step->stage != FM_STAGE_FEED && suspect->at.depth <= SHALLOW &&
        fm_suspect_is(suspect, "null-dereference"))
        return (FmBlame){FM_FAULT_UNCLEAR,
                         "The call finds a part of its object missing, which the harness may be "
                         "meant to check first.",
                         is_optional(step) ? FM_REPAIR_DROP_CALL : FM_REPAIR_NONE, step};
    const FmCallable *entry = fm_catalog_find(suspect->catalog, suspect->plan->entry);
    const FmParameter *input =
        entry && entry->input >= 0 ? entry->function->parameters->pdata[entry->input] : NULL;
    if (input && entry->parts[entry->input].kind == FM_PART_BYTES && input->type.size > 1 &&
        !fm_suspect_reads_past_input(suspect) && !(input->uses & FM_USE_INSPECTED))
        return (FmBlame){
            FM_FAULT_UNCLEAR,
            "The function takes an array of numbers, of which it may not allow every value."};
    bool has_length = entry && entry->input >= 0 && entry->parts[entry->input].kind != FM_PART_TEXT;
    if (entry && entry->is_inner && suspect->at.depth <= 2 * SHALLOW &&
        (stops || fm_suspect_is(suspect, "null-dereference") ||
         (!has_length && suspect->allocated.is_direct)) &&
        entry->function->header)
        return (FmBlame){FM_FAULT_UNCLEAR, "The library calls this function itself and its tests "
                                           "never do, so it may expect checks to have been made."};
    return (FmBlame){0};
}

FmBlame fm_suspect_leak(const FmSuspect *suspect)
{
    const FmStep *step = suspect->at.step ? suspect->at.step : suspect->allocated.step;
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(suspect->plan);
    FM_EACH(const FmStep, outer, steps) {
        if (step && outer->may_leak && fm_step_contains(outer, step))
            return (FmBlame){FM_FAULT_OURS,
                             "The harness knows no way to free what the call gives it.",
                             is_optional(step) ? FM_REPAIR_DROP_CALL : FM_REPAIR_NONE, step};
    }
    if (is_optional(step))
        return (FmBlame){FM_FAULT_OURS,
                         "The harness does not free what a call on the result gives it.",
                         FM_REPAIR_DROP_CALL, step};
    FmBlame blame = fm_suspect_input(suspect);
    return blame.fault
               ? (FmBlame){FM_FAULT_OURS,
                           "Ordinary inputs leak too, so the harness misses a call that frees."}
               : blame;
}
