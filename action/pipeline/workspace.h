/* The first steps of every command that builds: source, configuration, sandbox, build and state. */
#pragma once

#include "build/build.h"
#include "config/options.h"
#include "repo/repo.h"
#include "state/store/store.h"

/* The note with a build command that a model or an MCP client got to work. */
#define FM_NOTE_BUILD_RECIPE "pipeline/build-recipe"

typedef struct {
    char *source; /* the user's folder, or our clone */
    char *name;
    char *work;    /* this project's own folder, locked for as long as the workspace is open */
    char *scratch; /* below it; emptied at both ends */
    FmRepo *repo;  /* NULL outside git, as is `commit` */
    char *commit;
    char *base;              /* NULL without --base */
    bool lacks_base;         /* it is a commit that was not fetched */
    FmOptions *base_options; /* all that the base's .fuzzmend.yml says; NULL without --base */
    FmOptions *head_options; /* and the change's */
    FmSandbox *sandbox;
    FmBuildOptions build_options;
    FmBuild *build; /* NULL until fm_workspace_build succeeds */
    double build_seconds;
    FmStore *store; /* NULL until fm_workspace_open_store succeeds */
    FmDeadline opened;
    bool is_clone;
    bool is_writing;
    int lock;
} FmWorkspace;

/* Finds or clones `options->source`, reads its .fuzzmend.yml into `options`, opens the sandbox. */
FmWorkspace *fm_workspace_open(FmOptions *options, GError **error);
void fm_workspace_free(FmWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmWorkspace, fm_workspace_free)

/* Builds with `build_options`, within --build-timeout. May be called again after changing them. */
bool fm_workspace_build(FmWorkspace *workspace, const FmOptions *options, GError **error);

/* Opens --state, best before the build, which then uses its recipe. Refuses another project's. */
bool fm_workspace_open_store(FmWorkspace *workspace, const FmOptions *options, FmStoreMode mode,
                             GError **error);

/* Takes back what was written to the state's database, after a run that could not do its job. */
void fm_workspace_revert(FmWorkspace *workspace);

/* Has the store keep findings as the default branch's or as a change's, as the options say. */
void fm_workspace_choose_scope(FmWorkspace *workspace, const FmOptions *options);
