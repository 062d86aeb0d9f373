/* Builds a copy of a project with its own build system, and harnesses against that. */
#pragma once

#include "record/harness.h"
#include "sandbox/target.h"

typedef struct FmBuild FmBuild;

typedef enum {
    FM_VARIANT_REPLAY,    /* sanitizers (UBSan recovers), with runtime/replay.c */
    FM_VARIANT_LIBFUZZER, /* the same objects, with libFuzzer and runtime/libfuzzer.c */
    FM_VARIANT_AFL,       /* AFL++'s instrumentation, with runtime/afl.c */
    FM_VARIANT_COVERAGE,  /* source coverage that survives a crash, with runtime/replay.c */
    FM_VARIANT_MEMORY,    /* what REPLAY means for a harness that tracks uninitialised values */
    FM_VARIANT_COUNT,
} FmVariant;

typedef struct {
    const char *source;             /* the user's tree, which is only read */
    const char *work;               /* a folder of this build's own, kept between runs */
    const GPtrArray *leave_out;     /* absolute folders in `source` not to copy; may be NULL */
    const GPtrArray *ignored;       /* as fm_repo_ignored gives them; may be NULL */
    const char *command;            /* --build-command, or NULL */
    const char *root;               /* the subfolder to build in, or NULL to find it */
    const GPtrArray *command_lines; /* that the user gives for programs; may be NULL */
    bool may_install;               /* packages that the build lacks, on the machine itself */
    GPtrArray *installed;           /* gets their names */
    bool network;
    bool address;
    bool undefined;
    bool has_plain_afl; /* where libFuzzer does the sanitized fuzzing */
    int jobs;
} FmBuildOptions;

/*
 * Brings the copy up to date and runs the project's build, unless nothing changed. A failed build
 * is FM_ERROR_BUILD, with cause, remedy and the path of the log, which is `work`/build.log. The
 * copy is at `work`/src even then.
 */
FmBuild *fm_build_open(const FmSandbox *sandbox, const FmBuildOptions *options, FmDeadline deadline,
                       GError **error);
void fm_build_free(FmBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmBuild, fm_build_free)

const FmProject *fm_build_project(const FmBuild *build);

/* Shows the copy and all that the build made, read-only. */
const FmSandbox *fm_build_sandbox(const FmBuild *build);

/* Compiles the library for a variant ahead of fm_build_target, which otherwise does. */
bool fm_build_prepare(FmBuild *build, FmVariant variant, FmDeadline deadline, GError **error);

/*
 * Why MemorySanitizer would raise false alarms for a harness, or for NULL the library; or NULL.
 * It must see every write, so all code that is linked must be ours or what it knows of libc.
 */
char *fm_build_memory_problem(FmBuild *build, const FmHarness *harness, FmDeadline deadline);

/* FmHarness for the project's own harnesses, and for its programs that read a file or stdin. */
GPtrArray *fm_build_find_harnesses(FmBuild *build, FmDeadline deadline);

/* FmHarness for the examples of a library that read a file, named apart from those above. */
GPtrArray *fm_build_find_examples(FmBuild *build);

/* Gives a program's harness one more way to be run: words as for a shell, with @@ for the input. */
bool fm_build_add_command_line(const FmBuild *build, FmHarness *harness, const char *arguments,
                               GError **error);

/* The harness in a source file that the user named, in the repository or outside it. */
FmHarness *fm_build_read_harness(FmBuild *build, const char *file, GError **error);

/*
 * Compiles and links `harness->source`, or finds the result of an earlier call. Any thread may
 * call. A refusal is FM_ERROR_BUILD with the compiler's words.
 */
FmTarget *fm_build_target(FmBuild *build, const FmHarness *harness, FmVariant variant,
                          FmDeadline deadline, GError **error);

/*
 * A build in the folder `work` in which `files` (repository path to GBytes) replace the originals.
 * Only what depends on them is compiled again. `build` is unchanged, and must outlive the result.
 */
FmBuild *fm_build_with_changes(FmBuild *build, GHashTable *files, const char *work, GError **error);

typedef struct {
    bool ran; /* false where there are no tests, or they did not build or end in time */
    bool passed;
    GPtrArray *failures; /* the names of failed tests, where the runner gives them */
    char *log;
} FmTestResult;
void fm_test_result_free(FmTestResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmTestResult, fm_test_result_free)

/* Builds and runs the project's own tests: `command`, or for NULL those of its build system. */
FmTestResult *fm_build_test(FmBuild *build, const char *command, FmDeadline deadline,
                            GError **error);

/*
 * POSIX shell text that builds `harness` with clang alone. It expects $SRC (a checkout), $HARNESS
 * (the harness's source) and $DRIVER (a C file with main), and writes ./reproducer.
 */
char *fm_build_recipe(FmBuild *build, const FmHarness *harness);

/*
 * A build.sh for ClusterFuzzLite and OSS-Fuzz. It runs in the checkout, and finds beside itself
 * the source of each of `harnesses` and its folder of seeds.
 */
char *fm_build_script(FmBuild *build, const GPtrArray *harnesses, GError **error);
