/* The table of evidence and verdicts. */
#include "oracle/verdict.h"

#define OVERFLOW "heap-buffer-overflow"
#define ASSERTION "assertion-failure"
#define OWN FM_ORIGIN_PROJECT
#define PROGRAM FM_ORIGIN_PROGRAM
#define WRITTEN FM_ORIGIN_GENERATED

typedef struct {
    const char *name;
    const char *type;
    FmOrigin origin;
    /* The owners of frames, innermost first: p for project, h for harness, s for system. */
    const char *stack;
    FmEvidence evidence;
    FmVerdict verdict;
    const char *reason; /* a part of it */
    const char *allocation;
    const char *release;
} Case;

#define GUESS .calls = FM_CALLS_GUESSED, .calls_reason = (char *)"A guess."
#define MISUSE .calls = FM_CALLS_MISUSED, .calls_reason = (char *)"A misuse."
#define OPINION(which) .has_opinion = true, .opinion = FM_VERDICT_##which

// clang-format off
static const Case cases[] = {
    {"own-harness", OVERFLOW, OWN, "sph", {0}, FM_VERDICT_VULNERABILITY, "own harness"},
    {"program", OVERFLOW, PROGRAM, "pph", {0}, FM_VERDICT_VULNERABILITY, "own program"},
    {"sound-calls", OVERFLOW, WRITTEN, "ph", {0}, FM_VERDICT_VULNERABILITY, "guessed"},
    {"index", "out-of-bounds-index", OWN, "ph", {0}, FM_VERDICT_VULNERABILITY, "own harness"},
    {"leak", "memory-leak", OWN, "sph", {0}, FM_VERDICT_LIBRARY_HARDENING, "own harness"},
    {"hang", "timeout", OWN, "ph", {0}, FM_VERDICT_TIMEOUT, "own harness"},

    {"guess", OVERFLOW, WRITTEN, "ph", {GUESS}, FM_VERDICT_NEEDS_INVESTIGATION, "A guess."},
    {"guess-and-leak", "memory-leak", WRITTEN, "ph", {GUESS}, FM_VERDICT_LIBRARY_HARDENING, "A guess."},
    {"misuse", OVERFLOW, WRITTEN, "ph", {MISUSE}, FM_VERDICT_HARNESS_BUG, "A misuse."},
    {"untested", ASSERTION, WRITTEN, "ph", {.calls = FM_CALLS_UNTESTED}, FM_VERDICT_NEEDS_INVESTIGATION, "Time ran out"},
    {"own-harness-cannot-misuse", OVERFLOW, OWN, "ph", {MISUSE}, FM_VERDICT_VULNERABILITY, "own harness"},
    {"clean-base-beats-misuse", OVERFLOW, WRITTEN, "ph", {MISUSE, .was_clean = true}, FM_VERDICT_VULNERABILITY, "before the change"},
    {"clean-base-beats-the-place", OVERFLOW, OWN, "h", {.was_clean = true}, FM_VERDICT_VULNERABILITY, "before the change"},

    {"round-trip", ASSERTION, OWN, "sh", {0}, FM_VERDICT_ASSERTION_FAILURE, "own word"},
    {"assertion-of-a-model", ASSERTION, FM_ORIGIN_MODEL, "sh", {0}, FM_VERDICT_HARNESS_BUG, "its own code"},
    {"harness-overflows", OVERFLOW, OWN, "h", {0}, FM_VERDICT_HARNESS_BUG, "its own code", "sh"},
    {"short-result", OVERFLOW, OWN, "sh", {0}, FM_VERDICT_VULNERABILITY, "gave it", "sph"},
    {"short-result-in-callback", OVERFLOW, WRITTEN, "hph", {0}, FM_VERDICT_NEEDS_INVESTIGATION, "gave it", "sph"},
    {"harness-frees", "heap-use-after-free", OWN, "ph", {0}, FM_VERDICT_HARNESS_BUG, "itself freed", "sh", "sh"},
    {"library-frees", "heap-use-after-free", OWN, "ph", {0}, FM_VERDICT_VULNERABILITY, "own harness", "sph", "sph"},
    {"no-frame-of-ours", "segv", OWN, "ss", {0}, FM_VERDICT_NEEDS_INVESTIGATION, "No code of the project"},

    {"no-input", "null-dereference", PROGRAM, "ph", {.needs_no_input = true}, FM_VERDICT_NEEDS_INVESTIGATION, "no input causes"},
    {"no-input-since-the-change", "null-dereference", OWN, "ph", {.needs_no_input = true, .was_clean = true}, FM_VERDICT_VULNERABILITY, "before the change"},
    {"sometimes", OVERFLOW, OWN, "ph", {.repeat = FM_REPEAT_SOMETIMES}, FM_VERDICT_VULNERABILITY, "own harness"},
    {"never-again", OVERFLOW, OWN, "ph", {.repeat = FM_REPEAT_NEVER, .was_clean = true}, FM_VERDICT_NON_REPRODUCIBLE, "clean"},

    {"model-settles-doubt", OVERFLOW, WRITTEN, "ph", {GUESS, OPINION(VULNERABILITY)}, FM_VERDICT_VULNERABILITY, "model"},
    {"model-doubts-misuse", OVERFLOW, WRITTEN, "ph", {MISUSE, OPINION(VULNERABILITY)}, FM_VERDICT_NEEDS_INVESTIGATION, "model"},
    {"model-excuses", OVERFLOW, OWN, "ph", {OPINION(HARNESS_BUG)}, FM_VERDICT_HARNESS_BUG, "model"},
    {"model-invents-no-bug", "memory-leak", OWN, "ph", {OPINION(VULNERABILITY)}, FM_VERDICT_LIBRARY_HARDENING, "own harness"},
    {"model-replays-nothing", OVERFLOW, OWN, "ph", {.repeat = FM_REPEAT_NEVER, OPINION(VULNERABILITY)}, FM_VERDICT_NON_REPRODUCIBLE, "clean"},
};
// clang-format on

static void add_frames(GPtrArray *stack, const char *owners)
{
    for (const char *owner = owners ? owners : ""; *owner; owner++) {
        FmFrame *frame = fm_frame_new();
        frame->owner = *owner == 'p'   ? FM_OWNER_PROJECT
                       : *owner == 'h' ? FM_OWNER_HARNESS
                                       : FM_OWNER_SYSTEM;
        g_ptr_array_add(stack, frame);
    }
}

static void test_case(const void *data)
{
    const Case *row = data;
    g_autoptr(FmFinding) finding = fm_finding_new();
    finding->crash.type = g_strdup(row->type);
    finding->harness.origin = row->origin;
    add_frames(finding->crash.stack, row->stack);
    add_frames(finding->crash.allocation, row->allocation);
    add_frames(finding->crash.release, row->release);
    finding->crash.site = MAX(fm_stack_next_own(finding->crash.stack, 0), 0);
    FmEvidence evidence = row->evidence;
    g_autoptr(GPtrArray) trail = fm_frame_list_new();
    evidence.trail = trail;
    fm_record_assign(&fm_evidence_type, &finding->evidence, &evidence);

    FmJudgement judgement = fm_verdict_decide(finding);
    g_assert_cmpstr(fm_verdict_names[judgement.verdict], ==, fm_verdict_names[row->verdict]);
    g_assert_nonnull(strstr(judgement.reason, row->reason));

    /* A shared patch changes what is shown, and never what the rules said. */
    finding->duplicate_of = g_strdup("0123456789ab");
    g_assert_cmpint(fm_verdict_decide(finding).verdict, ==, FM_VERDICT_DUPLICATE);
    g_assert_cmpint(fm_verdict_decide(finding).rule_verdict, ==, judgement.rule_verdict);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/verdict/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
