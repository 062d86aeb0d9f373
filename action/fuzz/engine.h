/* Runs AFL++ or libFuzzer on one core, in a scratch folder, going on past crashes. */
#pragma once

#include "fuzz/stage.h"

typedef enum {
    FM_ENGINE_AFL,       /* for an FM_VARIANT_AFL target */
    FM_ENGINE_LIBFUZZER, /* for an FM_VARIANT_LIBFUZZER target that is not isolated, or loops */
    FM_ENGINE_COUNT,
} FmEngineKind;
extern const char *const fm_engine_names[];

/* The longest input that an engine makes. */
#define FM_ENGINE_LONGEST_INPUT (1 << 20)

typedef struct {
    FmEngineKind kind;
    const char *seeds;      /* a folder of inputs that run cleanly; the engine may only read it */
    const char *dictionary; /* its text, or NULL */
    const char *mutators;   /* their names with commas between, or NULL for the default */
    FmAllowance allowance;
    int max_length;        /* of an input */
    bool compare_values;   /* also keep inputs that bring the two sides of a comparison closer */
    gint64 max_executions; /* 0 for no limit */
    unsigned random_seed;  /* 0 for any */
} FmEngineOptions;

typedef struct FmEngine FmEngine;

FmEngine *fm_engine_start(const FmTarget *target, const FmEngineOptions *options, GError **error);

/* Waits until it ends of its own accord, or the deadline, and says whether it has ended. */
bool fm_engine_wait(FmEngine *engine, FmDeadline deadline);

/* Ends it. It is an error if it had given up, but what it found can still be had. */
bool fm_engine_stop(FmEngine *engine, GError **error);

/* Removes its folder too. */
void fm_engine_free(FmEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmEngine, fm_engine_free)

FmEngineStatus fm_engine_status(const FmEngine *engine);

/* The processor time that it took, once stopped. */
double fm_engine_cpu_seconds(const FmEngine *engine);

/* The names of those of our mutators that it has called. */
GPtrArray *fm_engine_mutators_called(const FmEngine *engine);

/* The FmFailure since the last call. */
GPtrArray *fm_engine_take_failures(FmEngine *engine);

/* The inputs (GBytes) that it found to add coverage, once stopped. */
GPtrArray *fm_engine_finds(const FmEngine *engine);

/* Once stopped: the inputs (GBytes) with a new set of edges, where its target has no sanitizer. */
GPtrArray *fm_engine_take_patterns(const FmEngine *engine);
