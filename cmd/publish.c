/* fuzzmend publish */
#include "publish/publish.h"
#include "cmd/command.h"

static FmExit publish(FmOptions *options, GError **error)
{
    return fm_publish(options, error) ? FM_EXIT_PASSED : FM_EXIT_FAILED;
}

const FmSubcommand fm_cmd_publish = {
    "publish", "", "Send --out to GitHub, from a workflow", FM_FOR_PUBLISH, 0, 0, publish,
};
