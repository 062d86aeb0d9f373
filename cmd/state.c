/* fuzzmend state */
#include "cmd/command.h"
#include "github/runner.h"
#include "publish/recall.h"
#include "state/transfer.h"

static bool recall(FmStore *store, const FmOptions *options, GError **error)
{
    return fm_recall(store, options->category, error);
}

static const struct {
    const char *name;
    bool (*run)(FmStore *store, const FmOptions *options, GError **error);
    bool sends;
} verbs[] = {
    {"pack", fm_transfer_pack, .sends = true},
    {"unpack", fm_transfer_unpack},
    {"push", fm_transfer_push, .sends = true},
    {"pull", fm_transfer_pull},
    {"recall", recall},
};

static FmExit move_state(FmOptions *options, GError **error)
{
    const char *verb = options->arguments->pdata[0];
    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (!g_str_equal(verb, verbs[i].name))
            continue;
        g_autofree char *database = g_build_filename(options->state, FM_STORE_DATABASE, NULL);
        if (verbs[i].sends && !g_file_test(database, G_FILE_TEST_EXISTS)) {
            fm_fail(error, FM_ERROR_USAGE, "there is no state in %s to %s", options->state, verb);
            return FM_EXIT_USAGE;
        }
        g_autoptr(FmStore) store = fm_store_open(options->state, FM_STORE_WRITE, error);
        bool done = store && verbs[i].run(store, options, error);
        fm_runner_annotate_warnings();
        return done ? FM_EXIT_PASSED : FM_EXIT_FAILED;
    }
    fm_fail(error, FM_ERROR_USAGE, "\"%s\" is none of %s", verb, fm_cmd_state.arguments);
    return FM_EXIT_USAGE;
}

const FmSubcommand fm_cmd_state = {
    "state",
    "pack|unpack|push|pull|recall",
    "Move the state to or from an archive or a git repository, or update it from GitHub",
    FM_FOR_STATE,
    1,
    1,
    move_state,
};
