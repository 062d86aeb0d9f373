/* A state as one compressed tar file, for the cache and for shards' artifacts. */
#pragma once

#include "storage/parcel.h"

/* Replaces `file` only once the new one is whole. */
bool fm_pack(FmParcel *parcel, const char *file, GError **error);

/* Folds the archive into the store. What came before a fault is kept. */
bool fm_unpack(FmParcel *parcel, const char *file, GError **error);
