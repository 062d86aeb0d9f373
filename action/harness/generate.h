/* Writes harnesses for a project's public API, tries them, and judges whose fault a crash is. */
#pragma once

#include "build/build.h"
#include "record/finding.h"
#include "state/store/store.h"

typedef struct FmGenerator FmGenerator;

typedef struct {
    const GPtrArray *entry_points;         /* globs: only these functions; empty for all */
    const GPtrArray *pinned;               /* functions whose harness is kept whatever it gains */
    const GPtrArray *exclude_entry_points; /* globs */
    const GPtrArray *exclude_paths;        /* globs */
    const GPtrArray *changed;              /* FmLines; what reaches them comes first */
    const GPtrArray *seeds;                /* GBytes to try candidates with */
    const char *dictionary;
    int jobs;
    bool has_programs;  /* they are fuzzed, so what is inside them needs no harness */
    bool drops_crashes; /* of its trials: the run is only to replay what it was given */
    /* Takes a crash of a candidate that will be repaired or dropped, and that may be a bug. */
    void (*on_crash)(const FmHarness *harness, GBytes *input, void *data);
    void *data;
} FmGenerateOptions;

/* Reads the API with libclang, or from the last run's reading. Borrows all of its arguments. */
FmGenerator *fm_generator_open(FmBuild *build, FmStore *store, const FmGenerateOptions *options,
                               FmDeadline deadline, GError **error);
void fm_generator_free(FmGenerator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmGenerator, fm_generator_free)

/*
 * The FmHarness to fuzz, the best first: stored ones that still fit the API, and winners of the
 * trials that fit before the deadline. Saves winners, the corpus of their trials, and as pending
 * inputs their crashes. Returns at once where stored harnesses leave nothing new to learn.
 */
GPtrArray *fm_generator_choose(FmGenerator *generator, FmDeadline deadline, GError **error);

/* FmHarness for the examples that are worth fuzzing as programs. */
GPtrArray *fm_generator_examples(FmGenerator *generator, bool is_last_resort, FmDeadline deadline);

/* Gives blocks to harnesses that lack them, tries candidates for what `coverage` has not reached,
 * and returns what is new or changed, likewise. */
GPtrArray *fm_generator_extend(FmGenerator *generator, const FmCoverage *coverage,
                               FmDeadline deadline, GError **error);

/* Puts a harness from elsewhere through the same trial, and saves it or says why it is refused. */
bool fm_generator_try(FmGenerator *generator, const FmHarness *harness, FmDeadline deadline,
                      GError **error);

/* A harness, yet to be tried, that makes `calls` (names) in order. The one named `entry` gets the
 * input. */
FmHarness *fm_generator_compose(FmGenerator *generator, const char *name, const GPtrArray *calls,
                                const char *entry, GError **error);

/* A line for each place at which a test, example or program calls a public function. */
char *fm_generator_describe_callers(FmGenerator *generator, const char *function, GError **error);

/*
 * Tells our misuse from their bug, for a finding of a generated or model's harness, and
 * records that in its evidence. Sets `*replacement` to the same harness repaired, or retired, where
 * it should no longer run as it is. Another thread may call this during any of the above.
 */
void fm_generator_review(FmGenerator *generator, FmFinding *finding, FmHarness **replacement,
                         FmDeadline deadline);

/* FmEntryPoint for every public function. */
GPtrArray *fm_generator_entry_points(FmGenerator *generator);

/* FmFunction for every function of the library. */
const GPtrArray *fm_generator_functions(const FmGenerator *generator);
