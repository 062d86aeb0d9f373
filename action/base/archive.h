/* Reads a small zip or tar archive into memory, as untrusted data. */
#pragma once

#include "base/error.h"

/*
 * Its regular files by the last part of their names, each a GBytes that is followed by a NUL. More
 * than `most` members or `limit` bytes is FM_ERROR_USAGE, as damage is.
 */
GHashTable *fm_archive_members(GBytes *packed, int most, gsize limit, GError **error);
