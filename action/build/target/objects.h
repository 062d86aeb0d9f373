/* Compiles units with our instrumentation, and keeps each object for as long as its inputs last. */
#pragma once

#include "build/build.h"
#include "build/project/layout.h"

typedef enum {
    FM_PROFILE_SANITIZED, /* with libFuzzer's counters, which cost a replay little */
    FM_PROFILE_AFL,
    FM_PROFILE_COVERAGE,
    FM_PROFILE_MEMORY,
    FM_PROFILE_PLAIN, /* for our runtimes */
} FmProfile;

typedef struct FmObjects FmObjects;

/*
 * Keeps them in `options->work`, and takes what `parent`, which may be NULL, has compiled already.
 * Borrows all of its arguments. Any thread may use it, once the layout's files no longer change.
 */
FmObjects *fm_objects_new(const FmLayout *layout, const FmBuildOptions *options,
                          const char *toolchain, FmObjects *parent, GError **error);
void fm_objects_free(FmObjects *objects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmObjects, fm_objects_free)

/* Shows the layout and every object and source of ours, read-only. */
const FmSandbox *fm_objects_sandbox(const FmObjects *objects);

/* Saves a source of ours in a folder named by `key`, and returns its path. */
char *fm_objects_save_source(FmObjects *objects, const char *key, const char *name,
                             const char *text, GError **error);

/* The object's path, whose name stands for its content. A refusal is FM_ERROR_BUILD. */
char *fm_objects_get(FmObjects *objects, const FmUnit *unit, FmProfile profile, FmDeadline deadline,
                     GError **error);

typedef struct {
    const FmUnit *unit;
    char *object;
    GError *error;
} FmCompiled;

/* The same for many, on all jobs: one FmCompiled for each unit, in order. */
GPtrArray *fm_objects_get_all(FmObjects *objects, const GPtrArray *units, FmProfile profile,
                              FmDeadline deadline);

/* The further flags that a unit turned out to need. */
GPtrArray *fm_objects_remedies(FmObjects *objects, const FmUnit *unit);

/* The layout's files that a unit read when it was last compiled with sanitizers. */
GPtrArray *fm_objects_inputs(FmObjects *objects, const FmUnit *unit);

/* A call of the profile's compiler, with the flags that it needs to compile or to link. */
FmCommand *fm_objects_compiler(const FmObjects *objects, FmProfile profile, FmLanguage language);

/* Adds the flags that choose the sanitizers, and those that decide how code is generated. */
void fm_objects_add_sanitizer_flags(GPtrArray *flags, const FmBuildOptions *options);
void fm_objects_add_memory_flags(GPtrArray *flags);
void fm_objects_add_code_flags(GPtrArray *flags, const FmUnit *unit);

/* Runs a compiler or linker. A refusal is FM_ERROR_BUILD, with its words. */
FmOutcome *fm_objects_run_tool(const FmCommand *command, FmDeadline deadline, GError **error);

/* Unless `file` exists, adds a last argument that names the tool's output, and moves that there. */
bool fm_objects_make_file(FmCommand *command, const char *file, FmDeadline deadline,
                          GError **error);
