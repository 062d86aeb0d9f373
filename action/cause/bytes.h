/* Finds what each byte of a reproducer does for its crash, by replaying neighbours of it. */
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
 * Finds the bytes that give the crash its bad value. They are counted from 0, and the end is past
 * the last. Returns false where there is no one short run of such bytes.
 */
bool fm_bytes_find_value(FmExaminer *examiner, const FmCrash *crash, GBytes *input, int *start,
                         int *end, FmDeadline deadline);
