/* Reads the files of a zip into memory, so that no name in it ever reaches the file system. */
#pragma once

#include "base/error.h"
#include "base/limits.h"

#define FM_LIMIT_SEED_FILES 100000         /* in one folder or zip */
#define FM_LIMIT_SEED_BYTES (512 * FM_MIB) /* likewise, unpacked */

/*
 * Appends the regular files of `zip` to `seeds`. One that is damaged, or unpacks to more than
 * `total_limit` or FM_LIMIT_SEED_FILES, is FM_ERROR_USAGE, with the files before that appended.
 * Files past FM_LIMIT_INPUT are left out with a warning.
 */
bool fm_zip_read_seeds(GPtrArray *seeds, GBytes *zip, const char *name, gsize total_limit,
                       GError **error);
