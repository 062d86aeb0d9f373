/* What a function does with the object that it is called on, and so whether to call it. */
#pragma once

#include "harness/draft.h"

/* The FmUse bits of its parameter of a type; none for a method. */
int fm_fitness_uses(const FmCallable *callable, const char *type);

bool fm_fitness_only_reads(const FmCallable *callable, const char *type);

/* Whether no other object stands before the one of this type. */
bool fm_fitness_is_first(const FmCallable *callable, const char *type);

/* Whether a call leaves the object alive, and is one that we should make at all. */
bool fm_fitness_allows(const FmDraft *draft, const FmCallable *callable, const FmObject *object);
