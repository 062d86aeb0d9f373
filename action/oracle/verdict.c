#include "oracle/verdict.h"

#include "triage/kind.h"

/* Whose code made, or freed, the memory in question. The system's where there is no such stack. */
static FmOwner first_owner(const GPtrArray *stack)
{
    int index = fm_stack_next_own(stack, 0);
    /* An allocator hook of the harness only does what the project asks of it. */
    if (fm_stack_first(stack, FM_OWNER_PROJECT))
        return FM_OWNER_PROJECT;
    return index < 0 ? FM_OWNER_SYSTEM : ((const FmFrame *)stack->pdata[index])->owner;
}

static FmJudgement ruling(FmVerdict verdict, FmLevel confidence, const char *reason)
{
    return (FmJudgement){.rule_verdict = verdict, .confidence = confidence, .reason = reason};
}

bool fm_verdict_accuses(FmVerdict verdict)
{
    return verdict == FM_VERDICT_VULNERABILITY || verdict == FM_VERDICT_ASSERTION_FAILURE;
}

/* Doubt takes away only a verdict that would fail a run. */
static FmJudgement doubt(FmVerdict harm, const char *reason)
{
    return ruling(fm_verdict_accuses(harm) ? FM_VERDICT_NEEDS_INVESTIGATION : harm, FM_LEVEL_LOW,
                  reason);
}

/* The statement that failed is the harness's. */
static FmJudgement judge_in_harness(const FmFinding *finding, FmVerdict harm)
{
    const FmCrash *crash = &finding->crash;
    bool is_projects = finding->harness.origin == FM_ORIGIN_PROJECT;
    bool got_memory = first_owner(crash->allocation) == FM_OWNER_PROJECT &&
                      harm == FM_VERDICT_VULNERABILITY && crash->release->len == 0;
    if (fm_stack_first(crash->stack, FM_OWNER_PROJECT) &&
        first_owner(crash->release) == FM_OWNER_PROJECT &&
        g_strcmp0(crash->type, "double-free") == 0)
        return ruling(harm, FM_LEVEL_HIGH,
                      "The project frees the memory twice, through a hook of the harness.");
    if (is_projects && harm == FM_VERDICT_ASSERTION_FAILURE)
        return ruling(
            harm, FM_LEVEL_HIGH,
            "A check in the project's own harness failed, and that check is the project's "
            "own word on what must hold.");
    if (is_projects && got_memory && !finding->evidence.needs_no_input)
        return ruling(harm, FM_LEVEL_MEDIUM,
                      "The project's own harness runs out of memory that the library gave it.");
    if (got_memory && (is_projects || fm_stack_first(crash->stack, FM_OWNER_PROJECT)))
        return doubt(harm, "The harness runs out of memory that the library gave it, perhaps with "
                           "a wrong length.");
    return ruling(FM_VERDICT_HARNESS_BUG, FM_LEVEL_HIGH, "The harness fails in its own code.");
}

/* The strongest evidence comes first, and decides. */
static FmJudgement judge(const FmFinding *finding)
{
    const FmCrash *crash = &finding->crash;
    const FmEvidence *evidence = &finding->evidence;
    const FmFrame *site = fm_crash_site(crash);
    FmOwner owner = site ? site->owner : FM_OWNER_SYSTEM;
    FmVerdict harm = fm_kind_harm(crash);
    bool is_written = fm_harness_is_written(&finding->harness);

    if (evidence->repeat == FM_REPEAT_NEVER)
        return ruling(FM_VERDICT_NON_REPRODUCIBLE, FM_LEVEL_LOW,
                      "It failed once, and every further replay was clean.");
    if (evidence->is_from_arguments && fm_verdict_accuses(harm) && !evidence->was_clean)
        return ruling(
            FM_VERDICT_LIBRARY_HARDENING, FM_LEVEL_HIGH,
            "The command line causes it whatever the input is, and that is the user's own.");
    if (evidence->was_clean)
        return ruling(harm, FM_LEVEL_HIGH,
                      "The same harness ran the same input cleanly before the change, and the "
                      "project's own callers did not change with it.");
    if (is_written && evidence->calls == FM_CALLS_MISUSED)
        return ruling(FM_VERDICT_HARNESS_BUG, FM_LEVEL_MEDIUM, evidence->calls_reason);
    if (owner == FM_OWNER_SYSTEM)
        return doubt(harm, "No code of the project or of the harness is on its stack.");
    if (owner == FM_OWNER_HARNESS)
        return judge_in_harness(finding, harm);
    if (first_owner(crash->release) == FM_OWNER_HARNESS)
        return ruling(FM_VERDICT_HARNESS_BUG, FM_LEVEL_MEDIUM,
                      "The harness itself freed the memory that the library goes on to use.");
    if (is_written && evidence->calls == FM_CALLS_UNTESTED)
        return doubt(harm, "Time ran out before the harness's part in it could be tested.");
    if (finding->harness.origin != FM_ORIGIN_PROJECT && evidence->calls == FM_CALLS_GUESSED)
        return doubt(harm, evidence->calls_reason);
    if (evidence->needs_no_input)
        return doubt(harm, "It happens in the same way for every input, the empty one included, so "
                           "no input causes it.");

    bool is_sure = !crash->sampled && finding->harness.origin != FM_ORIGIN_MODEL &&
                   !fm_kind_has(crash, "family", "exception");
    return ruling(harm, is_sure ? FM_LEVEL_HIGH : FM_LEVEL_MEDIUM,
                  is_written ? "It fails in the project's code, and no value or call that the "
                               "harness guessed was found to cause it."
                  : finding->harness.origin == FM_ORIGIN_PROGRAM
                      ? "It fails in the project's code, when the project's own program is run."
                      : "It fails in the project's code, under the project's own harness.");
}

/* Where replays have spoken, a model's word counts for less. */
static FmVerdict weigh_opinion(FmVerdict rules, FmVerdict opinion)
{
    if (rules == FM_VERDICT_NON_REPRODUCIBLE)
        return rules;
    if (!fm_verdict_accuses(opinion) || rules == FM_VERDICT_NEEDS_INVESTIGATION)
        return opinion;
    return rules == FM_VERDICT_HARNESS_BUG ? FM_VERDICT_NEEDS_INVESTIGATION : rules;
}

FmJudgement fm_verdict_decide(const FmFinding *finding)
{
    const FmEvidence *evidence = &finding->evidence;
    FmJudgement judgement = judge(finding);
    FmVerdict rules = judgement.rule_verdict;
    judgement.verdict = finding->duplicate_of   ? FM_VERDICT_DUPLICATE
                        : evidence->has_opinion ? weigh_opinion(rules, evidence->opinion)
                                                : rules;
    judgement.severity = rules == FM_VERDICT_HARNESS_BUG || evidence->needs_no_input
                             ? FM_LEVEL_LOW
                             : fm_kind_severity(&finding->crash);
    if (evidence->repeat != FM_REPEAT_ALWAYS)
        judgement.confidence = FM_LEVEL_LOW;
    if (finding->duplicate_of)
        judgement.reason = "The patch of another finding cures it too.";
    else if (judgement.verdict != rules)
        judgement.reason = "A model read the code and overruled the rules.";
    return judgement;
}

void fm_verdict_apply(FmFinding *finding)
{
    FmJudgement judgement = fm_verdict_decide(finding);
    finding->verdict = judgement.verdict;
    finding->rule_verdict = judgement.rule_verdict;
    g_free(finding->verdict_reason);
    finding->verdict_reason = g_strdup(judgement.reason);
    if (finding->evidence.witness && fm_verdict_accuses(finding->verdict)) {
        g_autofree char *reason = finding->verdict_reason;
        finding->verdict_reason = g_strdup_printf("%s The library is called as in %s.",
                                                  reason ? reason : "", finding->evidence.witness);
    }
    if (finding->evidence.comment && !finding->evidence.has_opinion) {
        g_autofree char *reason = finding->verdict_reason;
        finding->verdict_reason = g_strdup_printf("%s The function's comment says: \"%s\"",
                                                  reason ? reason : "", finding->evidence.comment);
    }
    if (!finding->evidence.has_opinion) {
        finding->severity = judgement.severity;
        finding->confidence = judgement.confidence;
    }
}
