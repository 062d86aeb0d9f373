/* A fuzz target: all that is needed to build it again, on any checkout. */
#pragma once

#include "record/project.h"

typedef enum {
    FM_ORIGIN_PROJECT,
    FM_ORIGIN_PROGRAM,
    FM_ORIGIN_GENERATED,
    FM_ORIGIN_MODEL,
} FmOrigin;
extern const char *const fm_origin_names[];

typedef struct {
    char *name; /* letters, digits, '_', '-' and '.'; also the name of its corpus folder */
    FmOrigin origin;
    FmLanguage language;
    char *path;   /* in the repository: the project's harness, or the file with a program's main */
    char *source; /* text that defines LLVMFuzzerTestOneInput; compiled in place of `path` */
    GPtrArray *entry_points;
    char *plan;              /* private to the module that made the harness */
    bool isolated;           /* needs a fresh process for each input, as a program's main does */
    GPtrArray *seeds;        /* its own files and folders of seeds, absolute; not kept in a state */
    GPtrArray *dictionaries; /* likewise */
    int max_length;          /* 0 for no wish */
    bool malloc_may_fail;    /* a huge allocation gives NULL, and no report */
    bool tracks_uninitialised; /* it is replayed with MemorySanitizer, in place of the others */
    char *retired;             /* why it is no longer fuzzed, or NULL */
} FmHarness;
FM_DECLARE_RECORD(FmHarness, fm_harness)

/* Whether we or a model wrote it, so that it may misuse the API. */
bool fm_harness_is_written(const FmHarness *harness);

/* A public function, and what became of it as an entry point. */
typedef struct {
    char *function;
    char *path;
    int line;
    char *signature;
    char *harness; /* one that calls it, or NULL */
    char *note;    /* why it was dropped, or how a person could fuzz it */
} FmEntryPoint;
FM_DECLARE_RECORD(FmEntryPoint, fm_entry_point)

/* A function of the project, as a node of the call graph. */
typedef struct {
    char *name; /* qualified for C++, without parameters, as in a stack */
    char *path;
    int line;
    int end_line;
    bool is_public;
    GPtrArray *calls;
} FmFunction;
FM_DECLARE_RECORD(FmFunction, fm_function)
