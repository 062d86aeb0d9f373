/* Replays the findings of earlier runs, and says of each whether it is still there. */
#pragma once

#include "findings/findings.h"
#include "triage/code.h"

bool fm_recheck_findings(FmFindings *tracked, FmDeadline deadline, GError **error);

/*
 * The crash of `examined`, a replay of one of the finding's inputs in the sources of `code`, that
 * is the finding's bug; or NULL.
 */
const FmCrash *fm_recheck_recognise(const FmFinding *finding, const FmExamined *examined,
                                    FmCode *code);

/* As fm_tracker_close_unseen. */
bool fm_recheck_unseen(FmFindings *tracked, GError **error);
