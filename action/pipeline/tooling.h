/* Connects the agent's tools to a workspace and its session. */
#pragma once

#include "agent/agent.h"
#include "pipeline/session.h"

/* Builds with `command`, and keeps it in the state for later runs if it works. */
bool fm_tooling_set_recipe(FmWorkspace *workspace, const FmOptions *options, const char *command,
                           GError **error);

/* Hands the parts of `session` to the tools, or takes them away for NULL. */
void fm_tooling_connect(FmToolbox *toolbox, const FmSession *session);

/* Sets `*agent` to that of the options, or leaves it NULL where there is no provider or no key. */
bool fm_tooling_open_agent(const FmOptions *options, FmToolbox *toolbox, FmAgent **agent,
                           GError **error);

/* Serves MCP until the client leaves, then writes --out. */
bool fm_tooling_serve(FmOptions *options, GError **error);
