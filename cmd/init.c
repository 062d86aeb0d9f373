/* fuzzmend init */
#include "base/log.h"
#include "cmd/command.h"
#include "crypto/encrypt.h"
#include "github/account.h"
#include "publish/starter.h"

#define SECRET "FUZZMEND_STATE_KEY"

static void set_state_key(const FmOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FmGitHub) github = fm_account_connect(options->source, options->repository, &error);
    g_autofree char *key = fm_encrypt_new_secret();
    bool was_set;
    if (!github || !fm_account_add_secret(github, SECRET, key, &was_set, &error))
        fm_log_print(
            "The secret " SECRET
            " was not set: %s. The workflow works without it. On a public repository it lets runs "
            "remember the inputs of unfixed bugs:\n  openssl rand -base64 32 | gh secret "
            "set " SECRET,
            error->message);
    else if (was_set)
        fm_log_print(
            "Set the secret " SECRET
            ". It opens bundles too, so keep a copy if you have no SSH key on GitHub:\n  %s",
            key);
    else
        fm_log_print("The secret " SECRET " is set already, and stays as it is.");
}

static FmExit write_workflow(FmOptions *options, GError **error)
{
    const char *action = options->arguments->len ? options->arguments->pdata[0] : NULL;
    g_autofree char *path = fm_starter_write(
        options->source, action ? action : FM_STARTER_PLACEHOLDER, options->force, error);
    if (!path)
        return FM_EXIT_FAILED;
    fm_log_print(
        "Wrote %s.\n%sCommit it, and each pull request, push and night is fuzzed.", path,
        action ? ""
               : "In its last `uses:` line, replace OWNER by the account that hosts fuzzmend.\n");
    set_state_key(options);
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
