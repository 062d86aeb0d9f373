/* All that is kept of a project's own build: enough to compile and link without running it again.
 */
#pragma once

#include "build/project/copy.h"
#include "build/project/layout.h"
#include "record/project.h"

#define FM_HARNESS_ENTRY "LLVMFuzzerTestOneInput"
/* What the source of a harness, or one of its headers, must mention. */
#define FM_HARNESS_SIGNS "\\b(" FM_HARNESS_ENTRY "|__AFL_LOOP)\\b"
#define FM_FUZZING_MACRO "FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"

/* An executable or a plugin that the project's build links. */
typedef struct {
    char *file;
    GPtrArray *units;      /* FmUnit: those that are not the library's */
    GPtrArray *shared;     /* and those that are, which its link names one by one */
    GPtrArray *link_flags; /* its own */
} FmProgram;
FM_DECLARE_RECORD(FmProgram, fm_program)

typedef struct {
    char *stamp;        /* of the options and tools that it was made with */
    GPtrArray *entries; /* FmEntry: the repository as it was copied */
    char *folder;       /* where the build ran, relative to the repository */
    char *command;      /* of its FmAttempt */
    bool is_partial;    /* part of the library does not compile or link */
    bool lacks_packages;
    FmProject *project;
    GPtrArray *library;    /* FmUnit */
    GPtrArray *eager;      /* the files of those that are linked though nothing calls them */
    GPtrArray *link_flags; /* other people's libraries, and objects that no compiler of ours made */
    GPtrArray *programs;
    GPtrArray *plugins;         /* FmProgram: shared objects that no link names */
    GPtrArray *harness_headers; /* the names of those that may define an entry point */
    GPtrArray *packages;        /* that its Dockerfile installs */
    GPtrArray *warnings;
} FmPlan;
FM_DECLARE_RECORD(FmPlan, fm_plan)

/* The first unit of the project for a path in the repository, or NULL. */
const FmUnit *fm_plan_find_unit(const FmPlan *plan, const char *path);

/* The repository's file that `file` is, or is an unchanged copy of under the same name; or NULL. */
const FmEntry *fm_plan_find_original(const FmPlan *plan, const FmLayout *layout, const char *file);
