/* Follows the value that led a crash out of its buffer back to where it came from. */
#pragma once

#include "triage/code.h"
#include "triage/triage.h"

/* FmFrame for each statement that sets or passes it, the nearest to the crash first. */
GPtrArray *fm_trail_follow(const FmCrash *crash, FmCode *code, bool *is_compared);

/*
 * Finds the bytes of `input` that give it, by replaying neighbours. They are counted from 0, and
 * the end is past the last. Returns false where there is no one short run of such bytes.
 */
bool fm_trail_find_bytes(FmExaminer *examiner, const FmCrash *crash, GBytes *input, int *start,
                         int *end, FmDeadline deadline);
