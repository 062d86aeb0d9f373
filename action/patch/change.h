/* Files before and after a patch, and the diff that we generate from them. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path;
    char *before; /* NULL for a new file */
    char *after;
    GArray *moved; /* int: the new number of each old line, by its number; 0 where it is gone */
    GArray *added; /* int: the numbers of the new lines */
} FmChangedFile;

typedef struct {
    GPtrArray *files; /* FmChangedFile */
    GString *diff;
    guint added;
    guint removed;
} FmChange;

FmChange *fm_change_new(void);
void fm_change_free(FmChange *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmChange, fm_change_free)

/* Adds a file that it does not hold yet, unless `before` and `after` are the same. */
bool fm_change_add(FmChange *change, const char *path, const char *before, const char *after,
                   GError **error);

const FmChangedFile *fm_change_file(const FmChange *change, const char *path);

/* The number that a line has after the change, or 0 where the change removes or rewrites it. */
int fm_change_moved_line(const FmChange *change, const char *path, int line);

/* Whether the change wrote the line that has this number after it. */
bool fm_change_added_line(const FmChange *change, const char *path, int line);

/* The line ending that a file uses. */
const char *fm_change_line_ending(const char *text);
