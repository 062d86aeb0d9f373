/* A harness that was built, with the sandbox that it runs in. */
#pragma once

#include "sandbox/command.h"

typedef struct {
    char *program;
    FmSandbox *sandbox; /* shows the program, its sources and its libraries, read-only */
    char *root;         /* the copy of the repository that it was built from, for us to read */
    char *sandbox_root; /* the same folder as its debug information names it */
    char *tree;         /* the folder of what the build generated elsewhere, likewise */
    char *sandbox_tree;
    char *checkout; /* the user's files, which lack all that the build generated */
    GPtrArray
        *sources; /* the project's units that it may hold, as its debug information names them */
    char *harness_file;       /* the harness's source as its debug information names it */
    GPtrArray *support_files; /* files in the repository that are harness or test, not product */
    char *scratch;            /* a folder of ours, in which users of the target make their own */
    bool is_plain;            /* has no sanitizer */
    bool isolated;            /* needs a fresh process for each input */
    int loops; /* and yet engines and mergers run it in one, as fuzz/loop.h says; atomic */
} FmTarget;

FmTarget *fm_target_new(void);
void fm_target_free(FmTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmTarget, fm_target_free)

/* The path below `root` of a file that debug information names, or NULL if it is outside. */
char *fm_target_relative_path(const FmTarget *target, const char *file);
