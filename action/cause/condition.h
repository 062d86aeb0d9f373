/* Finds the earliest comparison whose value tells a crash's neighbours from clean ones. */
#pragma once

#include "record/evidence.h"

/* What one input made the code compare, as runtime/comparisons.h writes it. */
typedef struct {
    const char *comparisons;
    bool crashes;
} FmNeighbour;

/* The project's frame of a comparison, by its offset in the target; or NULL. */
typedef const FmFrame *FmLocate(guint64 offset, void *data);

/*
 * `neighbours` are FmNeighbour, the reproducer first. `stack` (FmFrame) is where they crash. Leaves
 * `condition` as it is where nothing tells them apart.
 */
void fm_condition_find(const GArray *neighbours, const GPtrArray *stack, FmLocate *locate,
                       void *data, FmCondition *condition);

/* The offsets (guint64) that `locate` will be asked for. */
GArray *fm_condition_offsets(const char *comparisons);
