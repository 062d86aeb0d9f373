/* fuzzmend fetch */
#include "publish/fetch.h"
#include "cmd/command.h"

static FmExit fetch(FmOptions *options, GError **error)
{
    return fm_fetch(options, options->arguments->len ? options->arguments->pdata[0] : NULL, error)
               ? FM_EXIT_PASSED
               : FM_EXIT_FAILED;
}

const FmSubcommand fm_cmd_fetch = {
    "fetch",      "[RUN|ID]", "Get and open the reproducers and patches that a workflow run left",
    FM_FOR_FETCH, 0,          1,
    fetch,
};
