/* What the files of this module share of a build. */
#pragma once

#include "build/project/plan.h"
#include "build/project/systems.h"
#include "build/target/objects.h"

typedef struct {
    GMutex lock;
    GPtrArray *compiled; /* FmCompiled for the plan's library; NULL until it is prepared */
} FmPrepared;

struct FmBuild {
    FmBuildOptions options; /* owns its strings; has no `leave_out` */
    FmSandbox *outer;       /* as it was given to us */
    char *toolchain;
    FmLayout *layout;
    FmPlan *plan;
    FmObjects *objects;
    FmPrepared prepared[FM_PROFILE_PLAIN];
    FmBuild *parent;    /* for a build with changes, */
    GPtrArray *changed; /* and the paths of those */
    GMutex testing;
    GMutex finding;
    GPtrArray *harnesses; /* FmHarness: the project's own, once they were found */
    GMutex lock;
    GHashTable *companions; /* a harness's name to the further FmUnit that its link called for */
};

/* Runs the project's build and fills in `build->plan`, which has its entries. */
bool fm_build_run_project(FmBuild *build, const FmPlan *earlier, FmDeadline deadline,
                          GError **error);

/* The attempt that the plan came from, or NULL. */
FmAttempt *fm_build_find_attempt(const FmPlan *plan, const GPtrArray *attempts);

/* FmUnit for all that is linked before the library: first the harness, then its companions. */
GPtrArray *fm_build_harness_units(FmBuild *build, const FmHarness *harness, GError **error);

/* Remembers further units for a harness, going by a linker's complaint. False if there are none. */
bool fm_build_add_companions(FmBuild *build, const FmHarness *harness, const char *complaint);

/* Whether `unit` holds the main that `harness` calls. */
bool fm_build_is_program_main(const FmHarness *harness, const FmUnit *unit);

/* Adds the --wrap flags of the harness's own link, or for lack of one those that its `units`
 * expect. */
void fm_build_add_wraps(const FmBuild *build, const FmHarness *harness, const GPtrArray *units,
                        GPtrArray *flags);

/* The program that the project links from a harness, or NULL. */
const FmProgram *fm_build_find_program(const FmPlan *plan, const FmHarness *harness);

/*
 * Links the project's plugins with our instrumentation, and adds to a target's `link` what loads
 * them at its start.
 */
bool fm_build_add_plugins(FmBuild *build, FmProfile profile, FmCommand *link, FmDeadline deadline,
                          GError **error);

/*
 * Takes from `link` the plugins that the linker complained of. They need symbols of another host,
 * such as an interpreter, and would stop the target as it is loaded. False if there are none.
 */
bool fm_build_drop_foreign_plugins(const FmBuild *build, FmProfile profile, FmCommand *link,
                                   const char *complaint);

/* Puts beside a target what lies beside the project's own link of it, and shows it our plugins. */
void fm_build_furnish(const FmBuild *build, const FmHarness *harness, FmProfile profile,
                      FmTarget *target);

/* Adds what follows the objects in a link. */
void fm_build_add_link_flags(const FmBuild *build, GPtrArray *flags);

/* C++ if any of `units` or of the library is. */
FmLanguage fm_build_link_language(const FmBuild *build, const GPtrArray *units);
