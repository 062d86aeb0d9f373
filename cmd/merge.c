/* fuzzmend merge STATE... */
#include "pipeline/merge.h"
#include "cmd/command.h"

static FmExit merge(FmOptions *options, GError **error)
{
    bool failed = false;
    if (!fm_pipeline_merge(options, &failed, error))
        return FM_EXIT_FAILED;
    return failed ? FM_EXIT_FINDINGS : FM_EXIT_PASSED;
}

const FmSubcommand fm_cmd_merge = {
    "merge",      "STATE...", "Fold the states of shards into --state, and write --out",
    FM_FOR_MERGE, 1,          G_MAXUINT,
    merge,
};
