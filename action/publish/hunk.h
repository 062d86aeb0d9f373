/* Reads the hunks of a unified diff: a proposed patch, or a file of a pull request. */
#pragma once

#include "record/record.h"

/* Lines of the old file that give way to others. Either list may be empty. */
typedef struct {
    int offset; /* of the first of them in the hunk's `before` */
    int removed;
    GPtrArray *added;
} FmHunkEdit;
FM_DECLARE_RECORD(FmHunkEdit, fm_hunk_edit)

typedef struct {
    char *path; /* NULL where the diff names no file, or quotes the name */
    int old_start;
    int new_start;
    GPtrArray *before; /* its lines in the old file */
    GPtrArray *after;  /* and in the new one */
    GPtrArray *edits;  /* FmHunkEdit */
} FmHunk;
FM_DECLARE_RECORD(FmHunk, fm_hunk)

/* A list of FmHunk, or NULL where a hunk is not as long as its header says. */
GPtrArray *fm_hunk_read_all(const char *diff);
