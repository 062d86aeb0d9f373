/* Triages a whole collection of inputs under several harnesses, on all cores. */
#pragma once

#include "findings/findings.h"

/* What does not fit before the deadline is saved as pending. */
bool fm_import_inputs(FmFindings *tracked, const GPtrArray *harnesses, const GPtrArray *inputs,
                      FmDeadline deadline, GError **error);
