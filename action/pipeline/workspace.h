/* The first steps of every command that builds: source, configuration, sandbox, build and state. */
#pragma once

#include "builder/build.h"
#include "config/options.h"
#include "repo/repo.h"
#include "store/store.h"

typedef struct {
    char *source; /* the user's folder, or our clone */
    char *name;
    char *work;    /* this project's own folder, locked for as long as the workspace is open */
    char *scratch; /* below it; emptied at both ends */
    FmRepo *repo;  /* NULL outside git, as is `commit` */
    char *commit;
    char *base; /* NULL without --base */
    FmSandbox *sandbox;
    FmBuildOptions build_options;
    FmBuild *build; /* NULL until fm_workspace_build succeeds */
    double build_seconds;
    FmStore *store; /* NULL until fm_workspace_open_store succeeds */
    int lock;
} FmWorkspace;

/* Finds or clones `options->source`, reads its .fuzzmend.yml into `options`, opens the sandbox. */
FmWorkspace *fm_workspace_open(FmOptions *options, GError **error);
void fm_workspace_free(FmWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmWorkspace, fm_workspace_free)

/* Builds with `build_options`, within --build-timeout. May be called again after changing them. */
bool fm_workspace_build(FmWorkspace *workspace, const FmOptions *options, GError **error);

/* Opens --state, refuses that of another project, and chooses the change or the default branch. */
bool fm_workspace_open_store(FmWorkspace *workspace, const FmOptions *options, FmStoreMode mode,
                             GError **error);
