#include "findings/past.h"

#include "base/file.h"
#include "base/limits.h"
#include "builder/paths.h"
#include "findings/authorship.h"
#include "findings/book.h"
#include "findings/dedup.h"
#include "oracle/verdict.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"
#include "triage/name.h"
#include <sys/stat.h>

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

/* No commit has them, and a tree that was configured in place needs them. */
static void add_ignored(const FmCompareOptions *options, const char *tree)
{
    FM_EACH(const char, path, options->ignored) {
        g_autofree char *original = g_build_filename(options->build->source, path, NULL);
        g_autofree char *copy = g_build_filename(tree, path, NULL);
        g_autoptr(GBytes) content =
            g_file_test(copy, G_FILE_TEST_EXISTS)
                ? NULL
                : fm_file_read_beneath(options->build->source, path, FM_LIMIT_SOURCE_FILE, NULL);
        if (content &&
            fm_file_write_beneath(tree, path, g_bytes_get_data(content, NULL),
                                  (gssize)g_bytes_get_size(content), NULL) &&
            g_file_test(original, G_FILE_TEST_IS_EXECUTABLE))
            chmod(copy, 0755);
    }
}

/* A library that does not compile is a failed build, and no harness's fault. */
static FmBuild *open_build(const FmCompareOptions *options, const FmBuildOptions *settings,
                           FmDeadline deadline, GError **error)
{
    g_autoptr(FmBuild) build = fm_build_open(options->sandbox, settings, deadline, error);
    return build && fm_build_prepare(build, FM_VARIANT_REPLAY, deadline, error)
               ? g_steal_pointer(&build)
               : NULL;
}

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
    past->build_options.ignored = NULL;
    if (!fm_repo_export(options->repo, commit, past->tree, error))
        return NULL;
    add_ignored(options, past->tree);
    FmBuildOptions own = past->build_options;
    own.command = options->command;
    own.root = options->root;
    /* A change may bring the first settings with which the project builds at all. */
    bool differs = g_strcmp0(own.command, options->build->command) != 0 ||
                   g_strcmp0(own.root, options->build->root) != 0;
    past->build = differs ? open_build(options, &own, deadline, NULL) : NULL;
    if (!past->build && !(past->build = open_build(options, &past->build_options, deadline, error)))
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

FmExaminer *fm_past_examiner(FmPast *past, const FmHarness *harness, FmDeadline deadline,
                             GError **error)
{
    return fm_examiners_get(past->examiners, harness, deadline, error);
}

static FmExaminer *find_own_harness(FmPast *past, const char *name, FmDeadline deadline)
{
    g_autoptr(GPtrArray) harnesses = fm_build_find_harnesses(past->build, deadline);
    FM_EACH(const FmHarness, harness, harnesses) {
        if (g_strcmp0(harness->name, name) == 0)
            return fm_past_examiner(past, harness, deadline, NULL);
    }
    return NULL;
}

bool fm_past_lacks_code(FmPast *past, const FmCrash *crash)
{
    g_autoptr(GPtrArray) files = fm_folder_list(past->tree, true);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FM_EACH(char, path, files) {
        if (fm_path_is_source(path) || fm_path_is_header(path))
            g_ptr_array_add(paths, path);
    }
    return fm_authorship_is_own(crash, past->then, paths, past->now);
}

bool fm_past_compiles(const FmPast *past, const char *path)
{
    return fm_project_compiles(fm_build_project(past->build), path);
}

bool fm_past_builds_harness(FmPast *past, const char *name, FmDeadline deadline)
{
    return find_own_harness(past, name, deadline) != NULL;
}

static void weigh(FmPast *past, const FmFinding *finding, const FmExamined *examined,
                  Evidence *evidence)
{
    const FmCrash *now = &finding->crash;
    FM_EACH(const FmCrash, crash, examined->crashes) {
        /* Harmless undefined behaviour that the change turns into a crash is a new crash. */
        if ((!crash->recovered || now->recovered || fm_verdict_accuses(fm_kind_harm(crash))) &&
            (fm_dedup_belongs(finding, crash) || fm_fingerprint_continues(crash, now, past->now)))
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
    g_autoptr(GPtrArray) inputs = fm_finding_inputs(finding, 1, false);
    for (int round = 0; round < (finding->crash.sampled ? 1 : REPLAYS) && !evidence->same;
         round++) {
        g_autoptr(GPtrArray) results = fm_examiner_run(examiner, inputs, timeout, deadline, NULL);
        Evidence first = *evidence;
        evidence->unreplayed |= !results;
        for (guint i = 0; results && i < results->len; i++)
            weigh(past, finding, results->pdata[i], evidence);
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
    FmExaminer *examiner = find_own_harness(past, finding->harness.name, deadline);
    Evidence evidence = {0};
    if (examiner)
        gather(past, examiner, finding, deadline, &evidence);
    fm_crash_free(evidence.other);
    if (evidence.same)
        return FM_PAST_PRESENT;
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

/* Whether a function of the file at `path` that called `function` has been edited or removed. */
static bool caller_changed(FmPast *past, const char *path, const char *function)
{
    guint count, start = 0;
    const FmStatement *all = fm_code_statements(past->then, path, &count);
    bool calls = false;
    for (guint i = 0, depth = 0; i < count; i++) {
        start = depth == 0 ? i : start;
        depth += *all[i].text == '{';
        calls |= depth > 0 && fm_statement_find(all[i].text, fm_name_last(function), '(');
        if (*all[i].text != '}' || depth == 0 || --depth > 0)
            continue;
        if (calls && !fm_code_holds(past->now, path, all + start, i + 1 - start))
            return true;
        calls = false;
    }
    return false;
}

/* A change to what the API asks of its callers shows in the callers that the project has. */
static bool callers_changed(FmPast *past, const FmHarness *harness)
{
    if (!fm_harness_is_written(harness)) {
        guint count;
        const FmStatement *all =
            harness->path ? fm_code_statements(past->now, harness->path, &count) : NULL;
        return all && harness->origin == FM_ORIGIN_PROJECT &&
               !fm_code_holds(past->then, harness->path, all, count);
    }
    FM_EACH(const FmUnit, unit, fm_build_project(past->build)->units) {
        FM_EACH(const char, function, harness->entry_points) {
            if (unit->path && !fm_role_is_linked(unit->role) &&
                caller_changed(past, unit->path, function))
                return true;
        }
    }
    return false;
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
    if (!evidence.completed)
        return answer_behind(past, finding, other);
    return other || callers_changed(past, &finding->harness) ? FM_PAST_ABSENT : FM_PAST_CLEAN;
}
