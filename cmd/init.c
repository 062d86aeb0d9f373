/* fuzzmend init */
#include "base/log.h"
#include "cmd/command.h"
#include "publish/starter.h"

static FmExit write_workflow(FmOptions *options, GError **error)
{
    const char *action = options->arguments->len ? options->arguments->pdata[0] : NULL;
    g_autofree char *path = fm_starter_write(
        options->source, action ? action : FM_STARTER_PLACEHOLDER, options->force, error);
    if (!path)
        return FM_EXIT_FAILED;
    fm_log_print(
        "Wrote %s.\n%sCommit it, and each pull request, push and night is fuzzed.\n"
        "On a public repository, add a random secret named FUZZMEND_STATE_KEY, which "
        "keeps findings in the cache private:\n"
        "  openssl rand -base64 32 | gh secret set FUZZMEND_STATE_KEY",
        path,
        action ? ""
               : "In its last `uses:` line, replace OWNER by the account that hosts fuzzmend.\n");
    return FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_init = {
    "init",
    "[OWNER/fuzzmend@REF]",
    "Write a GitHub workflow that fuzzes the project",
    FM_FOR_INIT,
    0,
    1,
    write_workflow,
};
