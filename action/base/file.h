/* Files and folders, with size limits, and confined where their owner is not trusted. */
#pragma once

#include "base/error.h"

/* Whether `path` is relative, not empty, and has no ".." part. */
bool fm_path_is_confined(const char *path);

/* The rest of `path` below the folder `root`, or NULL. Compares text only. */
const char *fm_path_below(const char *root, const char *path);

/* Whether `path`, or a folder above it, matches one of the glob `patterns` (of char *). */
bool fm_path_matches(const char *path, const GPtrArray *patterns);

/*
 * Reads a regular file that the user named, following symlinks. More than `limit` bytes is
 * FM_ERROR_USAGE. The data of every GBytes read here is followed by a NUL.
 */
GBytes *fm_file_read(const char *path, gsize limit, GError **error);

/*
 * Reads `root`/`path` where a repository, a sandbox or a cache made it: `path` must be confined,
 * and none of its parts may be a symlink.
 */
GBytes *fm_file_read_beneath(const char *root, const char *path, gsize limit, GError **error);

/* The same as a string, byte for byte up to the first NUL. */
char *fm_file_read_text_beneath(const char *root, const char *path, gsize limit, GError **error);

/* Replaces a file atomically, making its folders. A negative `size` means a string. */
bool fm_file_write(const char *path, const void *data, gssize size, GError **error);

/* The same for `root`/`path`, following no symlink below `root`. */
bool fm_file_write_beneath(const char *root, const char *path, const void *data, gssize size,
                           GError **error);

/* The name that content has in a corpus: its SHA-1 in hex, as libFuzzer names it. */
char *fm_file_content_name(GBytes *content);

/* Saves `content` in `folder` under that name, unless it is there. Returns the file's path. */
char *fm_file_store(const char *folder, GBytes *content, GError **error);

bool fm_folder_make(const char *path, GError **error);

/* Makes a new folder in `parent`, named `prefix` and a random ending, and returns its path. */
char *fm_folder_make_unique(const char *parent, const char *prefix, GError **error);

/*
 * The regular files in `root`, or at any depth below it, as sorted relative paths. Leaves out
 * symlinks and `.git`. A missing folder has no files.
 */
GPtrArray *fm_folder_list(const char *root, bool deep);

/* Removes a folder or file with all that it holds, as far as it can, following no symlink. */
void fm_folder_remove(const char *path);

/* A folder's path that removes the folder when it goes out of scope: g_autoptr(FmScratch). */
typedef char FmScratch;
void fm_scratch_free(FmScratch *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmScratch, fm_scratch_free)
