/* The last step of a run and of a merge. */
#pragma once

#include "config/options.h"
#include "store/store.h"

/* Saves the judged report, writes --out and prints the summary. `root` is a copy of the source. */
bool fm_finish_report(FmReport *report, FmStore *store, const FmOptions *options, const char *root,
                      const char *source, GError **error);
