/* Inputs to start from, gathered from the project itself. */
#pragma once

#include "base/deadline.h"
#include "record/project.h"

/*
 * GBytes without repeats, the most promising first, bounded in number and size: the files of seed
 * and corpus folders, sample files, and string literals of tests and examples.
 */
GPtrArray *fm_seeds_harvest(const FmProject *project, FmDeadline deadline);

/* Appends to `seeds` the content of a file, of the files below a folder, or of those in a zip. */
bool fm_seeds_read(GPtrArray *seeds, const char *path, GError **error);

/* The format ("json", "xml", "regex", "png", ...) that `seeds` and the source point to, or NULL. */
const char *fm_seeds_recognise(const GPtrArray *seeds, const FmProject *project);

/* Adds a few tiny valid files of such a format: among the first, where `seeds` has hardly any. */
void fm_seeds_add_format(GPtrArray *seeds, const char *format);

/* Appends our samples of every binary format but `format`, which may be NULL. Coverage shows which
 * are read. */
void fm_seeds_add_other_formats(GPtrArray *seeds, const char *format);

/* Puts those of `more` that `seeds` lacks in every second place, from the start. */
void fm_seeds_mix(GPtrArray *seeds, const GPtrArray *more);
