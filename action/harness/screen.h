/* Runs each new block of a prog on a few good inputs, and takes out those that cannot be called so.
 */
#pragma once

#include "harness/batch.h"

typedef struct {
    FmBuild *build;
    const FmCatalog *catalog;
    bool shows_all; /* otherwise only blocks that take text */
    /* Takes an ordinary input on which a block fails, before that is taken out. May be NULL. */
    void (*on_crash)(const FmHarness *harness, GBytes *input, void *data);
    void *data;
} FmScreenOptions;

/*
 * For the blocks from `first` on, in `harness`, which is the entrant's prog compiled. Adds to its
 * corpus the inputs whose calls reach new code, so that the fuzzer starts with every block.
 */
void fm_screen_run(const FmScreenOptions *options, const FmHarness *harness, FmEntrant *entrant,
                   guint first, FmDeadline deadline);
