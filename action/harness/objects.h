/* How the library's objects are made and freed. */
#pragma once

#include "harness/draft.h"

/*
 * Appends the steps that make an object of `type` for `user`, and goes on inside them. With
 * `may_fill`, `user` itself may be what sets it up. NULL, and no steps, where nothing makes one.
 */
const FmObject *fm_objects_make(FmDraft *draft, const FmType *type, const FmCallable *user,
                                bool may_fill);

/* The statement that frees what `maker` made or filled in, or NULL. */
char *fm_objects_release(FmDraft *draft, const FmObject *object, const FmCallable *maker);

/* The same for plain memory in the variable `name`. */
char *fm_objects_release_memory(FmDraft *draft, const char *name, const char *spelling,
                                const FmCallable *maker);

/* Whether the project's callers free what `maker` gives them. */
bool fm_objects_callers_release(const FmCallable *maker);

/* Whether a struct holds only numbers, so that any content is valid. */
bool fm_objects_is_plain(const FmCatalog *catalog, const FmType *type);

/* The words that name other kinds of the object's type than it is known to be, between spaces. */
char *fm_objects_other_kinds(const FmDraft *draft, const FmObject *object);
