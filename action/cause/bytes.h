/* Replays neighbours of a reproducer, for what each of its bytes does for the crash. */
#pragma once

#include "triage/triage.h"

typedef enum {
    FM_BYTE_IDLE,
    FM_BYTE_NEEDED, /* as a signature is */
    FM_BYTE_LARGE,  /* the crash stays when it grows, and ends when it is zero */
    FM_BYTE_MOVES,  /* the access lands elsewhere */
} FmByteEffect;

/* An FmByteEffect for each of the first `most` bytes, or for as many as there was time for. */
GByteArray *fm_bytes_probe(FmExaminer *examiner, const FmCrash *crash, GBytes *input, gsize most,
                           FmDeadline deadline);

/*
 * Fills in what neighbours show of the crash's cause: the bytes that give its bad value, where they
 * are one short run, and the condition.
 */
void fm_bytes_explain(FmExaminer *examiner, const FmCrash *crash, GBytes *input,
                      FmEvidence *evidence, FmDeadline deadline);
