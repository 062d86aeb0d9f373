/* Makes the functions that the library calls back: readers, disks and handlers. */
#pragma once

#include "learn/draft.h"

/* One that reads the input where `reads` and its shape allow. NULL for one that has other duties.
 */
FmValue *fm_callbacks_make(FmDraft *draft, const FmType *callback, bool reads,
                           const FmPassed *passed);

/* The field of a struct through which it can be given a reader, or NULL. */
const FmParameter *fm_callbacks_reader(const FmDefinition *definition);

/* Whether a struct is mostly callbacks. */
bool fm_callbacks_is_table(const FmDefinition *definition);

/* Whether a callback reads or writes a place on a disk. */
bool fm_callbacks_is_device(const FmType *callback);

/* Sets the callbacks of an object that are not set yet. False where one that is needed cannot be
 * made. */
bool fm_callbacks_fill(FmDraft *draft, int object, bool reads, bool is_zeroed);
