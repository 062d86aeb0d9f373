/* Serves the tools and the prompts over the Model Context Protocol, on stdin and stdout. */
#pragma once

#include "agent/toolbox.h"

/* Returns at the end of the input, or at a request to stop. Each call may take `call_seconds`. */
void fm_mcp_serve(FmToolbox *toolbox, double call_seconds);
