/* Finds expressions for the size of the buffer that a pointer leads into. */
#pragma once

#include "patch/propose/repair.h"

/* Its strings belong to a site, and bind as operands. */
typedef struct {
    const char *count;  /* of elements in the whole buffer */
    const char *bytes;  /* likewise */
    const char *offset; /* of the pointer, in elements, or NULL at the start */
    int doubt;
} FmCapacity;

/* The FmCapacity that `pointer` may have, the likeliest first. */
GPtrArray *fm_capacity_find(FmRepair *repair, const FmSite *site, const FmNode *pointer);

/* The argument that gives an allocation's number of elements or bytes, or NULL for other nodes. */
const FmNode *fm_capacity_allocated(const FmSite *site, const FmNode *node);

/* Whether the function goes on to write `buffer`[`index`], as it would a terminator. */
bool fm_capacity_is_terminated(const FmSite *site, const FmNode *access, const FmNode *buffer,
                               const char *index);
