/*
 * What may follow the data of an input: DATA [\377TXT text] [\377OPT options] [\377API calls].
 * A sample file has none of it, and gets the usual value of everything. mutators/calls.c and
 * assets/runtime.c read the same format.
 */
#pragma once

#include "base/text.h"

#define FM_TRAILER_TEXT "\377TXT"

enum {
    FM_TRAILER_PROCEED = 0, /* the option that callbacks answer by */
    FM_TRAILER_CUT = 1,     /* the option that cuts the input in two */
    FM_TRAILER_FIRST_OPTION = 2,
    FM_TRAILER_MOST_OPTIONS = 128,
    FM_TRAILER_ARGUMENTS = 5,
    FM_TRAILER_MOST_CALLS = 16,
    FM_TRAILER_GUESS = 128, /* from this byte on, a number is none of its choices */
};

typedef struct {
    guint8 block[2]; /* little-endian */
    guint8 point;    /* counted back from the last */
    guint8 arguments[FM_TRAILER_ARGUMENTS];
} FmTrailerCall;

typedef struct {
    guint8 options[FM_TRAILER_MOST_OPTIONS];
    bool names_calls; /* otherwise the usual blocks run */
    guint call_count;
    FmTrailerCall calls[FM_TRAILER_MOST_CALLS];
} FmTrailer;

FmTrailer fm_trailer_read(GBytes *input);

/* The size of the data and its second text. */
gsize fm_trailer_start(GBytes *input);

/* `input` with this trailer in place of its own. */
GBytes *fm_trailer_write(GBytes *input, const FmTrailer *trailer);

/* Appends a call with the usual arguments, or returns NULL where the trailer is full. */
FmTrailerCall *fm_trailer_add(FmTrailer *trailer, guint block);

/* The block that a call picks of `count`. Calls keep their meaning while blocks are appended. */
guint fm_trailer_block(const FmTrailerCall *call, guint count);

/* The number that a byte of FM_TRAILER_GUESS or more stands for. */
int fm_trailer_number(guint8 byte);
