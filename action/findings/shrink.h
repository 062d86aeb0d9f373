/* Minimises the reproducers of findings that are already saved. */
#pragma once

#include "findings/book.h"

/* Takes on the open findings that still need it, `jobs` at a time, each once in a run. */
bool fm_shrink_findings(FmBook *book, int jobs, FmDeadline deadline, GError **error);
