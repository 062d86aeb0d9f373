/* The build systems that we can drive, which of them a project ships, and running their steps. */
#pragma once

#include "build/build.h"
#include "build/project/layout.h"

/* Below the layout's tree. */
#define FM_TRACE_FILE "trace"
#define FM_STAGE_FOLDER "installed"

/* What the test step exits with where there are no tests. */
#define FM_STATUS_NO_TESTS 88

typedef struct {
    const char *name;
    const char *script;         /* the asset that runs its steps; NULL where we compile alone */
    const char *const *markers; /* any of these files shows that a folder uses it */
    bool is_scripted;           /* one opaque command: it must succeed, and nothing is deferred */
} FmSystem;

/* One way to build a project. */
typedef struct {
    const FmSystem *system;
    char *folder;  /* relative to the repository; empty for its top */
    char *command; /* the user's or the project's own, or the path of a fuzzing script or a
                      makefile; or NULL */
    bool
        is_guess; /* its failure says little, as where it may rest on a Dockerfile kept elsewhere */
    bool is_rescue; /* it is tried only where nothing has built so far */
} FmAttempt;
void fm_attempt_free(FmAttempt *attempt);

extern const FmSystem fm_system_bare, fm_system_fuzzing_script;

/* FmAttempt for each way that is worth trying, the most promising first; bare sources last. */
GPtrArray *fm_systems_choose(const GPtrArray *entries, const FmBuildOptions *options);

/* The bytes of the project's own sources, as against its tests and other people's code. */
gint64 fm_systems_own_bytes(const GPtrArray *entries, const char *folder);

/* Fills `work`/tools with the wrapper, under the names that compilers go by. */
bool fm_systems_install_wrapper(const char *work, GError **error);

typedef enum {
    FM_BUILD_STEP_CONFIGURE,
    FM_BUILD_STEP_BUILD,
    FM_BUILD_STEP_INSTALL,
    FM_BUILD_STEP_TEST,
} FmBuildStep;

/* A shell for `script`, in the attempt's folder, that may write in the layout and has the wrapper.
 */
FmCommand *fm_systems_shell(const FmAttempt *attempt, const FmLayout *layout,
                            const FmBuildOptions *options, const char *script);

/* The same for a step of the attempt's system. */
FmCommand *fm_systems_step(const FmAttempt *attempt, const FmLayout *layout,
                           const FmBuildOptions *options, FmBuildStep step);
