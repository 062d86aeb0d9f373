/* Tells which of a project's files may give seeds and tokens. */
#pragma once

#include "record/project.h"

typedef enum {
    FM_SOURCES_OTHER,
    FM_SOURCES_CORPUS,     /* in a folder of seeds */
    FM_SOURCES_CORPUS_ZIP, /* an archive of seeds */
    FM_SOURCES_SAMPLE,     /* data beside tests or examples, or with the ending of a known format */
    FM_SOURCES_TEST_SOURCE,
    FM_SOURCES_HEADER, /* outside tests and examples */
} FmSourcesKind;

/* `path` is relative to the repository. Letter case does not matter. */
FmSourcesKind fm_sources_kind(const char *path);

/*
 * The content (GBytes) of the project's headers and then of its library's and programs' sources,
 * as far as they fit in `total_limit`.
 */
GPtrArray *fm_sources_read(const FmProject *project, gsize total_limit);
