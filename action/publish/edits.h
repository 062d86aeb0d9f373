/* The hunks of a diff as a review sees them: runs of lines that give way to others. */
#pragma once

#include "record/record.h"

/* Lines of the old file that give way to others. Either list may be empty. */
typedef struct {
    int offset; /* of the first of them in the hunk's `before` */
    int removed;
    GPtrArray *added;
} FmLineEdit;
FM_DECLARE_RECORD(FmLineEdit, fm_line_edit)

typedef struct {
    char *path; /* NULL where the diff names no file */
    int old_start;
    int new_start;
    GPtrArray *before; /* its lines in the old file */
    GPtrArray *after;  /* and in the new one */
    GPtrArray *edits;  /* FmLineEdit */
} FmEdits;
FM_DECLARE_RECORD(FmEdits, fm_edits)

/* One FmEdits for each hunk, or NULL where `diff` is none. */
GPtrArray *fm_edits_read(const char *diff);
