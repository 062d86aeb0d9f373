/*
 * Wraps a harness so that it aborts where two results that should be the same are not. A wrong
 * result is then found, kept and replayed as any crash is. `place` is where a finding points.
 */
#pragma once

#include "record/crash.h"
#include "record/harness.h"

/* What fm_equivalence_pieces prints for an input that it has checked. */
#define FM_EQUIVALENCE_HELD "@held in pieces"

enum {
    FM_EQUIVALENCE_LONGEST_OUTPUT = 64 << 10
};

/* For a generated harness with blocks, whose input an option cuts in two. */
FmHarness *fm_equivalence_pieces(const FmHarness *harness, const FmFrame *place);

/* `harness` must print `output` for `input`. `difference` says what it prints instead. */
FmHarness *fm_equivalence_expect(const FmHarness *harness, GBytes *input, const char *output,
                                 const char *difference, const FmFrame *place);
