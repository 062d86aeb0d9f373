/* A build of an earlier commit, and whether a finding's bug was in it. */
#pragma once

#include "build/build.h"
#include "repo/repo.h"
#include "triage/triage.h"

typedef struct {
    FmRepo *repo;
    const char *base;
    const FmSandbox *sandbox;
    const FmBuildOptions *build; /* the head's; the base is built below its `work` */
    const char *command;         /* the base's own settings, in place of the head's */
    const char *root;
    const GPtrArray *ignored; /* files that the head's build takes though git ignores them */
    double build_timeout;
} FmCompareOptions;

typedef struct FmBaseBuild FmBaseBuild;

typedef enum {
    FM_BASE_UNKNOWN,
    FM_BASE_PRESENT,
    FM_BASE_ABSENT,
    FM_BASE_CLEAN, /* absent, and every input ran to its end under the same harness and callers */
} FmBaseAnswer;

/* Builds `commit` in the folder `name` below the head's work folder. Borrows `options`. */
FmBaseBuild *fm_base_build_open(const FmCompareOptions *options, const char *commit,
                                const char *name, FmDeadline deadline, GError **error);
void fm_base_build_free(FmBaseBuild *earlier_build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmBaseBuild, fm_base_build_free)

/* The examiner of a harness on that commit, which lives as long as `earlier_build`. */
FmExaminer *fm_base_build_examiner(FmBaseBuild *earlier_build, const FmHarness *harness,
                                   FmDeadline deadline, GError **error);

FmBaseAnswer fm_base_build_ask(FmBaseBuild *earlier_build, const FmFinding *finding,
                               FmDeadline deadline);

/* As fm_authorship_is_own, against that commit. */
bool fm_base_build_lacks_code(FmBaseBuild *earlier_build, const FmCrash *crash);

/* Whether that commit's build compiles the file into the library or a program. */
bool fm_base_build_compiles(const FmBaseBuild *earlier_build, const char *path);

/* Whether that commit has a harness of this name, which builds. */
bool fm_base_build_builds_harness(FmBaseBuild *earlier_build, const char *name,
                                  FmDeadline deadline);

/* Whether the change edits the project's own callers of what the harness calls. */
bool fm_base_build_callers_changed(FmBaseBuild *earlier_build, const FmHarness *harness);

FmBuild *fm_base_build_get(const FmBaseBuild *earlier_build);
