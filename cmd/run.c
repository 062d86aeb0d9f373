/* fuzzmend run [SOURCE] */
#include "pipeline/run.h"
#include "cmd/command.h"

static FmExit run(FmOptions *options, GError **error)
{
    if (options->arguments->len > 0) {
        g_free(options->source);
        options->source = g_strdup(options->arguments->pdata[0]);
    }
    bool failed = false;
    if (!fm_pipeline_run(options, &failed, error))
        return FM_EXIT_FAILED;
    return failed ? FM_EXIT_FINDINGS : FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_run = {
    "run", "[SOURCE]", "Build and fuzz a folder, owner/repo or a git URL", FM_FOR_RUN, 0, 1, run,
};
