/* Makes a harness tell what the project's functions return to it, and compares what it told. */
#pragma once

#include "build/build.h"
#include "sandbox/replay.h"

/*
 * `harness` with each call into the project printing its result. NULL where it makes no such call,
 * or cannot be read.
 */
FmHarness *fm_observer_harness(FmBuild *build, const FmHarness *harness, FmDeadline deadline);

enum {
    FM_OBSERVER_JUNK = 4
};

/* So many GBytes. They show what a project does with input that it does not understand. */
GPtrArray *fm_observer_junk(void);

/* Whether two clean replays gave the same output, results and exit status. */
bool fm_observer_same(const FmReplay *one, const FmReplay *other);

/*
 * What a clean replay did, in outline: its exit status, and for each call whether its result was
 * negative, zero or positive. Inputs that are refused for different reasons share an outline.
 */
char *fm_observer_outline(const FmReplay *replay);

/* The first difference between two clean replays, in words. */
char *fm_observer_difference(const FmReplay *before, const FmReplay *after);
