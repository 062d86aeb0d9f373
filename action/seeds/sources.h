/* Tells a project's files apart by their paths. */
#pragma once

#include "record/project.h"

typedef enum {
    FM_PATH_OTHER,
    FM_PATH_CORPUS,     /* in a folder of seeds */
    FM_PATH_CORPUS_ZIP, /* an archive of seeds */
    FM_PATH_SAMPLE,     /* data beside tests or examples, or with the ending of a known format */
    FM_PATH_TEST_SOURCE,
    FM_PATH_HEADER, /* outside tests and examples */
} FmPathKind;

/* `path` is relative to the repository. Letter case does not matter. */
FmPathKind fm_path_kind(const char *path);

bool fm_path_is_header(const char *path);

/*
 * The content (GBytes) of the project's headers and then of its library's and programs' sources,
 * as far as they fit in `total_limit`.
 */
GPtrArray *fm_sources_read(const FmProject *project, gsize total_limit);
