/* Takes stock of a repository and keeps a copy of it. */
#pragma once

#include "record/record.h"

typedef struct {
    char *path;
    char *link;   /* where a symlink points, or NULL */
    char *digest; /* NULL for a folder */
    gint64 size;
    gint64 modified; /* microseconds */
    gint64 changed;
    int mode;
} FmEntry;
FM_DECLARE_RECORD(FmEntry, fm_entry)

typedef enum {
    FM_CHANGE_NONE,
    FM_CHANGE_INERT,  /* only what no compilation depends on */
    FM_CHANGE_CODE,   /* also the text of sources and headers */
    FM_CHANGE_LAYOUT, /* anything else: the project must be configured again */
} FmTreeChange;

/*
 * FmEntry for what is worth copying, sorted by path: no version control, no leftovers of the user's
 * own builds, and no symlink that leads outside. Files that `earlier` knows are not read again.
 */
GPtrArray *fm_copy_survey(const char *source, const GPtrArray *leave_out, const GPtrArray *earlier,
                          GError **error);

/* The entry of a survey for `path`, or NULL. */
const FmEntry *fm_copy_find(const GPtrArray *entries, const char *path);

FmTreeChange fm_copy_compare(const GPtrArray *earlier, const GPtrArray *entries);

/* Replaces `copy` by the entries of `source`. */
bool fm_copy_afresh(const char *source, const GPtrArray *entries, const char *copy, GError **error);

/* Applies a change short of FM_CHANGE_LAYOUT. */
bool fm_copy_update(const char *source, const GPtrArray *earlier, const GPtrArray *entries,
                    const char *copy, GError **error);

/* Replaces `copy` by all of a folder of ours, with its times and symlinks as they are. */
bool fm_copy_verbatim(const char *folder, const char *copy, GError **error);
