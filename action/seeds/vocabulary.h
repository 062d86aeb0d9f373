/* The strings and numbers that a library compares its input with, read from its source. */
#pragma once

#include "record/project.h"

/* Counts its references and never changes, so threads may share it. */
typedef struct FmVocabulary FmVocabulary;

/* From the content (GBytes) of source files, headers first. */
FmVocabulary *fm_vocabulary_new(const GPtrArray *sources);
FmVocabulary *fm_vocabulary_ref(FmVocabulary *vocabulary);
void fm_vocabulary_unref(FmVocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmVocabulary, fm_vocabulary_unref)

/* GBytes, the likeliest to matter first. Numbers come in both byte orders; messages not at all. */
const GPtrArray *fm_vocabulary_tokens(const FmVocabulary *vocabulary);

/* GBytes for the literals and named constants in the source text of a condition. */
GPtrArray *fm_vocabulary_guard_tokens(const FmVocabulary *vocabulary, const char *guard);
