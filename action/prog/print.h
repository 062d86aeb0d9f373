/* Prints progs as C or C++. */
#pragma once

#include "prog/prog.h"

/* Names the one of a batch's progs that runs, by its position. */
#define FM_PRINT_BATCH_VARIABLE "FUZZMEND_CANDIDATE"

/* What a line of the source was printed for. */
typedef struct {
    guint prog;
    int op; /* its id, or 0 */
    bool is_destructor;
    bool is_callback;
} FmPrintedLine;

/* `lines`, which may be NULL, gets an FmPrintedLine for each line of the source. */
FmHarness *fm_print_harness(const FmProg *prog, GArray *lines);

/* One harness of several FmProg, so that they are linked once and their edges compare. */
FmHarness *fm_print_batch(const GPtrArray *progs, GArray *lines);

/* The function that makes its calls, alone: the text form, for people and for golden tests. */
char *fm_print_calls(const FmProg *prog);

/* The entry of `lines` for a line, counted from 1. */
FmPrintedLine fm_print_locate(const GArray *lines, int line);
