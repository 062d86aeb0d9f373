#include "findings/past.h"

#include "base/limits.h"
#include "findings/book.h"
#include "triage/fingerprint.h"

enum {
    REPLAYS = 3
};

struct FmPast {
    char *tree;
    char *work;
    FmBuildOptions build_options;
    FmBuild *build;
    FmExaminers *examiners;
    FmCode *then;
    FmCode *now;
};

/* What the inputs of a finding did in the earlier build. */
typedef struct {
    bool same;
    bool completed;  /* at least one ran to its end without that bug */
    bool unreplayed; /* at least one tells nothing */
    FmCrash *other;  /* another crash that ended one, or NULL */
} Evidence;

FmPast *fm_past_open(const FmCompareOptions *options, const char *commit, const char *name,
                     FmDeadline deadline, GError **error)
{
    g_autoptr(FmPast) past = g_new0(FmPast, 1);
    past->tree = g_build_filename(options->build->work, name, "tree", NULL);
    past->work = g_build_filename(options->build->work, name, "work", NULL);
    past->build_options = *options->build;
    past->build_options.source = past->tree;
    past->build_options.work = past->work;
    past->build_options.leave_out = NULL;
    if (!fm_repo_export(options->repo, commit, past->tree, error))
        return NULL;
    past->build = fm_build_open(options->sandbox, &past->build_options, deadline, error);
    if (!past->build)
        return NULL;
    g_autofree char *head = g_build_filename(options->build->work, "src", NULL);
    past->examiners = fm_examiners_new(past->build);
    past->then = fm_code_new(fm_build_project(past->build)->root);
    past->now = fm_code_new(head);
    return g_steal_pointer(&past);
}

void fm_past_free(FmPast *past)
{
    g_clear_pointer(&past->then, fm_code_free);
    g_clear_pointer(&past->now, fm_code_free);
    g_clear_pointer(&past->examiners, fm_examiners_free);
    g_clear_pointer(&past->build, fm_build_free);
    g_free(past->tree);
    g_free(past->work);
    g_free(past);
}

void fm_past_prepare(FmPast *past, const FmFinding *finding, FmDeadline deadline)
{
    fm_examiners_get(past->examiners, &finding->harness, deadline, NULL);
}

static void weigh(FmPast *past, const FmCrash *now, const FmExamined *examined, Evidence *evidence)
{
    FM_EACH(const FmCrash, crash, examined->crashes) {
        /* Harmless undefined behaviour that the change turns into a crash is a new crash. */
        if ((!crash->recovered || now->recovered) &&
            fm_fingerprint_continues(crash, now, past->now))
            evidence->same = true;
    }
    bool ended = examined->crash && !examined->crash->recovered;
    if (examined->end == FM_REPLAY_NOT_RUN || (now->recovered && examined->leak_check_failed))
        evidence->unreplayed = true;
    else if (!ended)
        evidence->completed = true;
    else if (now->sampled && examined->crash->sampled)
        evidence->same = true; /* it was too slow or too large before, wherever it was caught */
    else if (!evidence->other)
        evidence->other = fm_crash_copy(examined->crash);
}

static void gather(FmPast *past, FmExaminer *examiner, const FmFinding *finding,
                   FmDeadline deadline, Evidence *evidence)
{
    /* An input that took most of the limit before did not become slow through this change. */
    double timeout = finding->crash.sampled ? FM_LIMIT_INPUT_SECONDS / 2.0 : 0;
    g_autoptr(GPtrArray) inputs = fm_finding_inputs(finding, 1);
    for (int round = 0; round < REPLAYS && !evidence->same; round++) {
        g_autoptr(GPtrArray) results = fm_examiner_run(examiner, inputs, timeout, deadline, NULL);
        Evidence first = *evidence;
        evidence->unreplayed |= !results;
        for (guint i = 0; results && i < results->len; i++)
            weigh(past, &finding->crash, results->pdata[i], evidence);
        if (round > 0)
            evidence->unreplayed = first.unreplayed; /* later rounds only catch flaky crashes */
    }
}

/* Whether the function of `frame` stands in `other` too, under any name and in any file. */
static bool is_unchanged(const FmFrame *frame, FmCode *code, FmCode *other,
                         const FmProject *project)
{
    FmBody body;
    if (!frame || !fm_code_body(code, frame, &body))
        return false;
    guint head = body.count > 1;
    if (fm_code_holds(other, frame->path, body.statements + head, body.count - head))
        return true;
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->path &&
            fm_code_holds(other, unit->path, body.statements + head, body.count - head))
            return true;
    }
    return false;
}

static bool is_old_code(FmPast *past, const FmFrame *frame)
{
    return is_unchanged(frame, past->now, past->then, fm_build_project(past->build));
}

/* The earlier build dies elsewhere first. A change that mends that crash only uncovers this one. */
static FmPastAnswer answer_behind(FmPast *past, const FmFinding *finding, const FmCrash *other)
{
    const FmProject *project = fm_build_project(past->build);
    bool uncovered = is_old_code(past, fm_crash_site(&finding->crash)) &&
                     !is_unchanged(fm_crash_site(other), past->then, past->now, project);
    return uncovered ? FM_PAST_PRESENT : FM_PAST_ABSENT;
}

/*
 * The harness does not build against the earlier commit. Its API is new, or was only renamed or
 * given other parameters; then that commit's own harnesses, or the text of the code, show the bug.
 */
static FmPastAnswer answer_without_harness(FmPast *past, const FmFinding *finding,
                                           FmDeadline deadline)
{
    g_autoptr(GPtrArray) harnesses = fm_build_find_harnesses(past->build);
    FM_EACH(const FmHarness, harness, harnesses) {
        FmExaminer *examiner = g_strcmp0(harness->name, finding->harness.name) == 0
                                   ? fm_examiners_get(past->examiners, harness, deadline, NULL)
                                   : NULL;
        Evidence evidence = {0};
        if (examiner)
            gather(past, examiner, finding, deadline, &evidence);
        fm_crash_free(evidence.other);
        if (evidence.same)
            return FM_PAST_PRESENT;
    }
    if (!is_old_code(past, fm_crash_site(&finding->crash)))
        return FM_PAST_ABSENT;
    FmPastAnswer answer = FM_PAST_PRESENT;
    FM_EACH(const FmFrame, frame, finding->crash.stack) {
        if (frame->owner != FM_OWNER_PROJECT || is_old_code(past, frame))
            continue;
        if (fm_code_mentions(past->then, frame->path, frame->function) == 0)
            return FM_PAST_ABSENT; /* a new function leads to the old code */
        answer = FM_PAST_UNKNOWN;
    }
    return answer;
}

FmPastAnswer fm_past_ask(FmPast *past, const FmFinding *finding, FmDeadline deadline)
{
    g_autoptr(GError) error = NULL;
    FmExaminer *examiner = fm_examiners_get(past->examiners, &finding->harness, deadline, &error);
    if (!examiner)
        return g_error_matches(error, FM_ERROR, FM_ERROR_BUILD)
                   ? answer_without_harness(past, finding, deadline)
                   : FM_PAST_UNKNOWN;
    Evidence evidence = {0};
    gather(past, examiner, finding, deadline, &evidence);
    g_autoptr(FmCrash) other = evidence.other;
    if (evidence.same)
        return FM_PAST_PRESENT;
    if (evidence.unreplayed || (!evidence.completed && !other))
        return FM_PAST_UNKNOWN;
    return evidence.completed ? FM_PAST_ABSENT : answer_behind(past, finding, other);
}
