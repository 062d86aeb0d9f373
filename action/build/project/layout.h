/* The two folders that a project's build writes in, as we name them and as its sandbox does. */
#pragma once

#include "sandbox/sandbox.h"

typedef struct {
    char *host;
    char *name; /* in the sandbox: plain, and the same for every build */
} FmPlace;

typedef struct {
    FmPlace source;     /* the copy of the repository */
    FmPlace tree;       /* what the build makes outside of that */
    FmSandbox *sandbox; /* shows both, read-only */
} FmLayout;

/* Makes both folders where they are missing. */
FmLayout *fm_layout_new(const FmSandbox *sandbox, const char *source, const char *tree,
                        GError **error);
void fm_layout_free(FmLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmLayout, fm_layout_free)

/* A sandbox in which both folders can be written. */
FmSandbox *fm_layout_writable(const FmLayout *layout);

/*
 * Follows the symlinks of an absolute name as the sandbox would. NULL where the file is missing or
 * the way leads out of the two folders.
 */
char *fm_layout_resolve(const FmLayout *layout, const char *file);

/* What the file holds, under the same conditions, or NULL. */
GBytes *fm_layout_read(const FmLayout *layout, const char *file);

/* The same as C or C++ without comments; empty where it cannot be read. */
char *fm_layout_read_code(const FmLayout *layout, const char *file);

/* The absolute names of the regular files at any depth in `folder`. */
GPtrArray *fm_layout_list(const FmLayout *layout, const char *folder);

/* The rest of a name below either folder, or NULL. */
const char *fm_layout_relative(const FmLayout *layout, const char *file);

/* The absolute name of a path in the repository. */
char *fm_layout_name(const FmLayout *layout, const char *path);

/* `text` with the names of the two folders replaced. */
char *fm_layout_translate(const FmLayout *layout, const char *text, const char *source,
                          const char *tree);
