/* fuzzmend dismiss */
#include "base/log.h"
#include "cmd/command.h"
#include "config/file.h"
#include "state/store/store.h"

static bool record(FmOptions *options, GError **error)
{
    if (!options->reason)
        return fm_fail(error, FM_ERROR_USAGE, "say why, for those who come later: --reason TEXT");
    if (!g_file_test(options->source, G_FILE_TEST_IS_DIR))
        return fm_fail(error, FM_ERROR_USAGE, "--source: %s is not a folder", options->source);
    if (!fm_config_load(options, options->source, FM_KEYS_ALL, error))
        return false;

    /* Somebody who read a whole id in a comment has no state to look it up in. */
    g_autofree char *id = g_strstrip(g_ascii_strdown(options->arguments->pdata[0], -1));
    g_autofree char *database = g_build_filename(options->state, FM_STORE_DATABASE, NULL);
    if (g_file_test(database, G_FILE_TEST_EXISTS) ||
        !g_regex_match_simple("^[0-9a-f]{12,64}$", id, G_REGEX_RAW, 0)) {
        g_autoptr(FmStore) store = fm_store_open(options->state, FM_STORE_READ, error);
        g_autoptr(FmFinding) finding = store ? fm_store_finding(store, id, error) : NULL;
        if (!finding)
            return false;
        fm_text_set(&id, finding->id);
    }
    const char *earlier = g_hash_table_lookup(options->dismissed, id);
    if (earlier) {
        fm_log_print("%s is dismissed already, in " FM_CONFIG_FILE ": %s", id, earlier);
        return true;
    }
    if (!fm_config_dismiss(options->source, id, options->reason, error))
        return false;
    fm_log_print("Dismissed %s. Commit " FM_CONFIG_FILE " to the default branch for CI to see it.",
                 id);
    return true;
}

static FmExit dismiss(FmOptions *options, GError **error)
{
    return record(options, error) ? FM_EXIT_PASSED : FM_EXIT_USAGE;
}

const FmSubcommand fm_cmd_dismiss = {
    "dismiss",
    "ID --reason TEXT",
    "Record in " FM_CONFIG_FILE " that a finding needs no fix",
    FM_FOR_DISMISS,
    1,
    1,
    dismiss,
};
