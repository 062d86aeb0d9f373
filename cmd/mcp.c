/* fuzzmend mcp */
#include "cmd/command.h"
#include "pipeline/tooling.h"

static FmExit serve(FmOptions *options, GError **error)
{
    return fm_tooling_serve(options, error) ? FM_EXIT_PASSED : FM_EXIT_FAILED;
}

const FmSubcommand fm_cmd_mcp = {
    "mcp", "", "Serve the agent's tools to an MCP client, over stdio", FM_FOR_MCP, 0, 0, serve,
};
