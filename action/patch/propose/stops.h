/* How a project gives up on bad input without returning: it throws, or ends the program. */
#pragma once

#include "patch/propose/site.h"

/*
 * Statements that do so as others in `scope` do, with a message of their own; or NULL. `scope` is
 * the site's function, or NULL for its whole file.
 */
const char *fm_stops_find(const FmSite *site, const FmNode *scope);
