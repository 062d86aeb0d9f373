/* Writes the wrappers of assets/capture.c: which arguments of which functions hold bytes. */
#pragma once

#include "record/api.h"

/* One line of C for each function of `api` that `source` names and that passes bytes in or out. */
GPtrArray *fm_capture_probes(const FmApi *api, const char *source);
