/* The repository's files as lines to show, read once for all the findings that lie in them. */
#pragma once

#include "record/crash.h"

typedef struct FmSources FmSources;

/* `root` is a copy of the repository. With NULL, no file can be read. */
FmSources *fm_sources_new(const char *root);
void fm_sources_free(FmSources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSources, fm_sources_free)

/* The whole of a file, made clean by fm_phrase_clean, or NULL. */
char *fm_sources_text(const FmSources *sources, const char *path);

/*
 * The lines around `place`, each ending in a line feed, and the number of the first of them. NULL
 * where the file or the line is not there.
 */
char *fm_sources_excerpt(FmSources *sources, const FmFrame *place, int *first);
