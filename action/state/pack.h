/* A state as one compressed tar file, for the cache and for shards' artifacts. */
#pragma once

#include "state/bundle.h"

/* Replaces `file` only once the new one is whole. */
bool fm_pack_write(FmStateBundle *bundle, const char *file, GError **error);

/* Folds the archive into the store. What came before a fault is kept. */
bool fm_pack_read(FmStateBundle *bundle, const char *file, GError **error);
