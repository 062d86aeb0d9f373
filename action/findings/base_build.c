#include "findings/base_build.h"

#include "base/file.h"
#include "base/limits.h"
#include "findings/authorship.h"
#include "findings/findings.h"
#include "findings/match.h"
#include "oracle/verdict.h"
#include "record/paths.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"
#include "triage/name.h"
#include <sys/stat.h>

enum {
    REPLAYS = 3
};

struct FmBaseBuild {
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

FmBaseBuild *fm_base_build_open(const FmCompareOptions *options, const char *commit,
                                const char *name, FmDeadline deadline, GError **error)
{
    g_autoptr(FmBaseBuild) earlier_build = g_new0(FmBaseBuild, 1);
    earlier_build->tree = g_build_filename(options->build->work, name, "tree", NULL);
    earlier_build->work = g_build_filename(options->build->work, name, "work", NULL);
    earlier_build->build_options = *options->build;
    earlier_build->build_options.source = earlier_build->tree;
    earlier_build->build_options.work = earlier_build->work;
    earlier_build->build_options.leave_out = NULL;
    earlier_build->build_options.ignored = NULL;
    if (!fm_repo_export(options->repo, commit, earlier_build->tree, error))
        return NULL;
    add_ignored(options, earlier_build->tree);
    FmBuildOptions own = earlier_build->build_options;
    own.command = options->command;
    own.root = options->root;
    /* A change may bring the first settings with which the project builds at all. */
    bool differs = g_strcmp0(own.command, options->build->command) != 0 ||
                   g_strcmp0(own.root, options->build->root) != 0;
    earlier_build->build = differs ? open_build(options, &own, deadline, NULL) : NULL;
    if (!earlier_build->build && !(earlier_build->build = open_build(
                                       options, &earlier_build->build_options, deadline, error)))
        return NULL;
    g_autofree char *head = g_build_filename(options->build->work, "src", NULL);
    earlier_build->examiners = fm_examiners_new(earlier_build->build);
    earlier_build->then = fm_code_new(fm_build_project(earlier_build->build)->root);
    earlier_build->now = fm_code_new(head);
    return g_steal_pointer(&earlier_build);
}

void fm_base_build_free(FmBaseBuild *earlier_build)
{
    g_clear_pointer(&earlier_build->then, fm_code_free);
    g_clear_pointer(&earlier_build->now, fm_code_free);
    g_clear_pointer(&earlier_build->examiners, fm_examiners_free);
    g_clear_pointer(&earlier_build->build, fm_build_free);
    g_free(earlier_build->tree);
    g_free(earlier_build->work);
    g_free(earlier_build);
}

FmBuild *fm_base_build_get(const FmBaseBuild *earlier_build)
{
    return earlier_build->build;
}

FmExaminer *fm_base_build_examiner(FmBaseBuild *earlier_build, const FmHarness *harness,
                                   FmDeadline deadline, GError **error)
{
    return fm_examiners_get(earlier_build->examiners, harness, deadline, error);
}

static FmExaminer *find_own_harness(FmBaseBuild *earlier_build, const char *name,
                                    FmDeadline deadline)
{
    g_autoptr(GPtrArray) harnesses = fm_build_find_harnesses(earlier_build->build, deadline);
    FM_EACH(const FmHarness, harness, harnesses) {
        if (g_strcmp0(harness->name, name) == 0)
            return fm_base_build_examiner(earlier_build, harness, deadline, NULL);
    }
    return NULL;
}

bool fm_base_build_lacks_code(FmBaseBuild *earlier_build, const FmCrash *crash)
{
    g_autoptr(GPtrArray) files = fm_folder_list(earlier_build->tree, true);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FM_EACH(char, path, files) {
        if (fm_path_is_source(path) || fm_path_is_header(path))
            g_ptr_array_add(paths, path);
    }
    return fm_authorship_is_own(crash, earlier_build->then, paths, earlier_build->now);
}

bool fm_base_build_compiles(const FmBaseBuild *earlier_build, const char *path)
{
    return fm_project_compiles(fm_build_project(earlier_build->build), path);
}

bool fm_base_build_builds_harness(FmBaseBuild *earlier_build, const char *name, FmDeadline deadline)
{
    return find_own_harness(earlier_build, name, deadline) != NULL;
}

static void weigh(FmBaseBuild *earlier_build, const FmFinding *finding, const FmExamined *examined,
                  Evidence *evidence)
{
    const FmCrash *now = &finding->crash;
    FM_EACH(const FmCrash, crash, examined->crashes) {
        /* Harmless undefined behaviour that the change turns into a crash is a new crash. */
        if ((!crash->recovered || now->recovered || fm_verdict_accuses(fm_kind_harm(crash))) &&
            (fm_match_belongs(finding, crash) ||
             fm_fingerprint_continues(crash, now, earlier_build->now)))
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

static void gather(FmBaseBuild *earlier_build, FmExaminer *examiner, const FmFinding *finding,
                   FmDeadline deadline, Evidence *evidence)
{
    /* An input that took most of the limit before did not become slow through this change. */
    double timeout = finding->crash.sampled ? FM_LIMIT_INPUT_SECONDS / 2.0 : 0;
    g_autoptr(GPtrArray) inputs = fm_findings_inputs(finding, 1, false);
    for (int round = 0; round < (finding->crash.sampled ? 1 : REPLAYS) && !evidence->same;
         round++) {
        g_autoptr(GPtrArray) results = fm_examiner_run(examiner, inputs, timeout, deadline, NULL);
        Evidence first = *evidence;
        evidence->unreplayed |= !results;
        for (guint i = 0; results && i < results->len; i++)
            weigh(earlier_build, finding, results->pdata[i], evidence);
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

static bool is_old_code(FmBaseBuild *earlier_build, const FmFrame *frame)
{
    return is_unchanged(frame, earlier_build->now, earlier_build->then,
                        fm_build_project(earlier_build->build));
}

/* The earlier build dies elsewhere first. A change that mends that crash only uncovers this one. */
static FmBaseAnswer answer_behind(FmBaseBuild *earlier_build, const FmFinding *finding,
                                  const FmCrash *other)
{
    const FmProject *project = fm_build_project(earlier_build->build);
    bool uncovered =
        is_old_code(earlier_build, fm_crash_site(&finding->crash)) &&
        !is_unchanged(fm_crash_site(other), earlier_build->then, earlier_build->now, project);
    return uncovered ? FM_BASE_PRESENT : FM_BASE_ABSENT;
}

/*
 * The harness does not build against the earlier commit. Its API is new, or was only renamed or
 * given other parameters; then that commit's own harnesses, or the text of the code, show the bug.
 */
static FmBaseAnswer answer_without_harness(FmBaseBuild *earlier_build, const FmFinding *finding,
                                           FmDeadline deadline)
{
    FmExaminer *examiner = find_own_harness(earlier_build, finding->harness.name, deadline);
    Evidence evidence = {0};
    if (examiner)
        gather(earlier_build, examiner, finding, deadline, &evidence);
    fm_crash_free(evidence.other);
    if (evidence.same)
        return FM_BASE_PRESENT;
    if (!is_old_code(earlier_build, fm_crash_site(&finding->crash)))
        return FM_BASE_ABSENT;
    FmBaseAnswer answer = FM_BASE_PRESENT;
    FM_EACH(const FmFrame, frame, finding->crash.stack) {
        if (frame->owner != FM_OWNER_PROJECT || is_old_code(earlier_build, frame))
            continue;
        if (fm_code_mentions(earlier_build->then, frame->path, frame->function) == 0)
            return FM_BASE_ABSENT; /* a new function leads to the old code */
        answer = FM_BASE_UNKNOWN;
    }
    return answer;
}

/* Whether a function of the file at `path` that called `function` has been edited or removed. */
static bool caller_changed(FmBaseBuild *earlier_build, const char *path, const char *function)
{
    guint count, start = 0;
    const FmStatement *all = fm_code_statements(earlier_build->then, path, &count);
    bool calls = false;
    for (guint i = 0, depth = 0; i < count; i++) {
        start = depth == 0 ? i : start;
        depth += *all[i].text == '{';
        calls |= depth > 0 && fm_code_statement_find(all[i].text, fm_name_last(function), '(');
        if (*all[i].text != '}' || depth == 0 || --depth > 0)
            continue;
        if (calls && !fm_code_holds(earlier_build->now, path, all + start, i + 1 - start))
            return true;
        calls = false;
    }
    return false;
}

/* A change to what the API asks of its callers shows in the callers that the project has. */
bool fm_base_build_callers_changed(FmBaseBuild *earlier_build, const FmHarness *harness)
{
    if (!fm_harness_is_written(harness)) {
        guint count;
        const FmStatement *all =
            harness->path ? fm_code_statements(earlier_build->now, harness->path, &count) : NULL;
        return all && harness->origin == FM_ORIGIN_PROJECT &&
               !fm_code_holds(earlier_build->then, harness->path, all, count);
    }
    FM_EACH(const FmUnit, unit, fm_build_project(earlier_build->build)->units) {
        FM_EACH(const char, function, harness->entry_points) {
            if (unit->path && !fm_path_role_is_linked(unit->role) &&
                caller_changed(earlier_build, unit->path, function))
                return true;
        }
    }
    return false;
}

FmBaseAnswer fm_base_build_ask(FmBaseBuild *earlier_build, const FmFinding *finding,
                               FmDeadline deadline)
{
    g_autoptr(GError) error = NULL;
    FmExaminer *examiner =
        fm_examiners_get(earlier_build->examiners, &finding->harness, deadline, &error);
    if (!examiner)
        return g_error_matches(error, FM_ERROR, FM_ERROR_BUILD)
                   ? answer_without_harness(earlier_build, finding, deadline)
                   : FM_BASE_UNKNOWN;
    Evidence evidence = {0};
    gather(earlier_build, examiner, finding, deadline, &evidence);
    g_autoptr(FmCrash) other = evidence.other;
    if (evidence.same)
        return FM_BASE_PRESENT;
    if (evidence.unreplayed || (!evidence.completed && !other))
        return FM_BASE_UNKNOWN;
    if (!evidence.completed)
        return answer_behind(earlier_build, finding, other);
    return other || fm_base_build_callers_changed(earlier_build, &finding->harness) ? FM_BASE_ABSENT
                                                                                    : FM_BASE_CLEAN;
}
