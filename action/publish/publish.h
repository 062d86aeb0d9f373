/* Sends an --out folder to GitHub, under the disclosure rule. Builds and runs nothing. */
#pragma once

#include "config/options.h"

/*
 * What GitHub refuses is a warning, and the other channels go on. It fails, once all else is done,
 * where GitHub could not be reached.
 */
bool fm_publish(const FmOptions *options, GError **error);
