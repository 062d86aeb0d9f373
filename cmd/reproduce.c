/* fuzzmend reproduce */
#include "base/log.h"
#include "cmd/command.h"
#include "findings/examiners.h"
#include "pipeline/workspace.h"
#include "report/bundle.h"

/* A crash that depends on timing or on stale memory may not come the first time. */
enum {
    REPLAYS = 3
};

static void print_crashes(const FmFinding *finding, const FmExamined *examined)
{
    bool same = false;
    FM_EACH(const FmCrash, crash, examined->crashes) {
        const FmFrame *site = fm_crash_site(crash);
        fm_log_print("%s", crash->report);
        same = same || g_strcmp0(crash->id, finding->id) == 0 ||
               g_strcmp0(crash->id, finding->crash.id) == 0 ||
               (site && g_strcmp0(crash->type, finding->crash.type) == 0 &&
                g_strcmp0(site->function, finding->location.function) == 0);
    }
    if (same)
        fm_log_print("Finding %s reproduces.", finding->id);
    else
        fm_log_print("The input of finding %s fails, but in another way than it did.", finding->id);
}

static FmExit replay(const FmFinding *finding, FmExaminer *examiner, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, finding->input);
    for (int turn = 0; turn < REPLAYS; turn++) {
        g_autoptr(GPtrArray) results = fm_examiner_run(examiner, inputs, 0, FM_NEVER, error);
        if (!results)
            return FM_EXIT_FAILED;
        const FmExamined *examined = results->pdata[0];
        if (examined->crash) {
            print_crashes(finding, examined);
            return FM_EXIT_FINDINGS;
        }
        if (examined->end == FM_REPLAY_NOT_RUN ||
            (examined->leak_check_failed && g_strcmp0(finding->crash.type, "memory-leak") == 0))
            return fm_fail(error, FM_ERROR_FAILED,
                           "the input of %s could not be replayed. \"fuzzmend doctor\" checks "
                           "this machine.",
                           finding->id);
    }
    fm_log_print("Finding %s does not reproduce: its input ran cleanly %d times.", finding->id,
                 REPLAYS);
    return FM_EXIT_PASSED;
}

static FmExit reproduce(FmOptions *options, GError **error)
{
    if ((options->bundle != NULL) == (options->arguments->len == 1))
        return fm_fail(error, FM_ERROR_USAGE,
                       "give either a finding's id or --bundle FILE. \"fuzzmend findings\" lists "
                       "the ids.");
    g_autoptr(FmFinding) finding =
        options->bundle ? fm_bundle_read(options->bundle, options->identity, error) : NULL;
    g_autoptr(FmWorkspace) workspace = *error ? NULL : fm_workspace_open(options, error);
    if (!workspace)
        return FM_EXIT_FAILED;
    if (!finding && fm_workspace_open_store(workspace, options, FM_STORE_READ, error))
        finding = fm_store_finding(workspace->store, options->arguments->pdata[0], error);
    if (finding && !finding->input)
        return fm_fail(error, FM_ERROR_FAILED,
                       "the state holds no input for %s. `fuzzmend fetch` gets its bundle.",
                       finding->id);
    if (!finding || !fm_workspace_build(workspace, options, error))
        return FM_EXIT_FAILED;

    g_autoptr(FmHarness) today =
        fm_examiners_harness_for(finding, workspace->build, workspace->store);
    g_autoptr(FmExaminers) examiners = fm_examiners_new(workspace->build);
    FmExaminer *examiner = fm_examiners_get(examiners, today ? today : &finding->harness,
                                            fm_deadline_in(options->build_timeout), error);
    if (!examiner) {
        g_prefix_error(
            error, "the harness that found %s does not build with these sources: ", finding->id);
        return FM_EXIT_FAILED;
    }
    return replay(finding, examiner, error);
}

const FmSubcommand fm_cmd_reproduce = {
    "reproduce",      "[ID]", "Rebuild, replay a finding's input and print the report",
    FM_FOR_REPRODUCE, 0,      1,
    reproduce,
};
