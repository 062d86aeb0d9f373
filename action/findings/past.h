/* A build of an earlier commit, and whether a finding's bug was in it. */
#pragma once

#include "builder/build.h"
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

typedef struct FmPast FmPast;

typedef enum {
    FM_PAST_UNKNOWN,
    FM_PAST_PRESENT,
    FM_PAST_ABSENT,
    FM_PAST_CLEAN, /* absent, and every input ran to its end under the same harness and callers */
} FmPastAnswer;

/* Builds `commit` in the folder `name` below the head's work folder. Borrows `options`. */
FmPast *fm_past_open(const FmCompareOptions *options, const char *commit, const char *name,
                     FmDeadline deadline, GError **error);
void fm_past_free(FmPast *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmPast, fm_past_free)

/* The examiner of a harness on that commit, which lives as long as `past`. */
FmExaminer *fm_past_examiner(FmPast *past, const FmHarness *harness, FmDeadline deadline,
                             GError **error);

FmPastAnswer fm_past_ask(FmPast *past, const FmFinding *finding, FmDeadline deadline);

/* As fm_authorship_is_own, against that commit. */
bool fm_past_lacks_code(FmPast *past, const FmCrash *crash);

/* Whether that commit's build compiles the file into the library or a program. */
bool fm_past_compiles(const FmPast *past, const char *path);

/* Whether that commit has a harness of this name, which builds. */
bool fm_past_builds_harness(FmPast *past, const char *name, FmDeadline deadline);
