/*
 * Learns progs that check a round trip. A test witnesses one where it gives the output of one
 * function to a second, and compares the second's output with the first's input.
 */
#pragma once

#include "learn/catalog.h"
#include "prog/prog.h"

/* An FmProg for each pair of functions. Nothing says yet that the first takes any input. */
GPtrArray *fm_round_trips_learn(FmCatalog *catalog, const FmProject *project);
